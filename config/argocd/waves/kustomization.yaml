# Add this component to the kustomization that holds your rigs. Within a wave
# Argo CD goes by name, so it could otherwise apply a Rig before its Loops.
# Loops and Secrets stay in wave 0.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {group: rigger.dev, kind: Rig}
  patch: |
    kind: Rig
    metadata:
      name: any
      annotations: {argocd.argoproj.io/sync-wave: "1"}
- target: {group: rigger.dev, kind: Session}
  patch: |
    kind: Session
    metadata:
      name: any
      annotations: {argocd.argoproj.io/sync-wave: "2"}
