apiVersion: v1
kind: Namespace
metadata:
  name: troubleshoot
  labels:
    pod-security.kubernetes.io/enforce: restricted
