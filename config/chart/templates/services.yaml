apiVersion: v1
kind: Service
metadata: {{- include "rigger.metadata" (list . "webhook-service") | nindent 2 }}
spec:
  selector: {{- include "rigger.labels" . | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: webhook}
---
apiVersion: v1
kind: Service
metadata: {{- include "rigger.metadata" (list . "metrics-service") | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  selector: {{- include "rigger.labels" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
