apiVersion: v1
kind: ServiceAccount
metadata:
  name: manager
  namespace: system
