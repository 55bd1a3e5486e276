apiVersion: v1
kind: Namespace
metadata:
  name: change-review
  labels:
    pod-security.kubernetes.io/enforce: restricted
