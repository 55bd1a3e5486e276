apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: manager
spec:
  # The job is then "rigger", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: rigger
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
