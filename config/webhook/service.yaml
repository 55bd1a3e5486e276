apiVersion: v1
kind: Service
metadata:
  name: webhook-service
  namespace: system
spec:
  selector:
    app.kubernetes.io/name: rigger
    app.kubernetes.io/instance: rigger
  ports:
  - {name: https, port: 443, targetPort: webhook}
