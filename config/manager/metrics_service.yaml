apiVersion: v1
kind: Service
metadata:
  name: metrics-service
  namespace: system
  labels:
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: rigger
    app.kubernetes.io/instance: rigger
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
