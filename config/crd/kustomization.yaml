apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/rigger.dev_loops.yaml
- bases/rigger.dev_rigs.yaml
- bases/rigger.dev_sessions.yaml
# Pruning a CRD would delete every object of its kind.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
