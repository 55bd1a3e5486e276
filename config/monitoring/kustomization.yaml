# Apply this beside config/default, in a cluster that has the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rigger-system
namePrefix: rigger-
labels:
- pairs:
    app.kubernetes.io/name: rigger
    app.kubernetes.io/instance: rigger
resources:
- alerts.yaml
- service_monitor.yaml
configMapGenerator:
- name: dashboard
  files: [rigger.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
