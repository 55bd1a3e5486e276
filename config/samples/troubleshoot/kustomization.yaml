apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: troubleshoot
resources:
- namespace.yaml
- rbac.yaml
- rig.yaml
- ../kubernetes-mcp
