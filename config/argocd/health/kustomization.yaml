# Add this component to the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: argocd-cm
  behavior: merge
  files:
  - resource.customizations.health.rigger.dev_Loop=health.lua
  - resource.customizations.health.rigger.dev_Rig=health.lua
  - resource.customizations.health.rigger.dev_Session=health.lua
