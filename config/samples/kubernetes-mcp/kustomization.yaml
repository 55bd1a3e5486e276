# The tool server of the troubleshoot and audit samples. Each runs a copy of its
# own, and gives the ServiceAccount its rights.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- server.yaml
