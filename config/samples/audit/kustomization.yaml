apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: audit
resources:
- namespace.yaml
- rbac.yaml
- rig.yaml
- cronjob.yaml
- ../kubernetes-mcp
# The operator's image also holds kubectl-rig. Name the one that you installed.
images:
- {name: rigger, newName: rigger, newTag: dev}
patches:
- target: {kind: Deployment, name: kubernetes-mcp}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --read-only}
