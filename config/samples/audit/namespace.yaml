apiVersion: v1
kind: Namespace
metadata:
  name: audit
  labels:
    pod-security.kubernetes.io/enforce: restricted
