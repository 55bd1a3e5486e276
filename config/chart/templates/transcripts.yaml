{{- if .Values.transcripts.enabled -}}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.transcripts.rigger.dev
  labels: {{- include "rigger.labels" . | nindent 4 }}
  {{- if .Values.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ .Release.Name }}-webhook-cert
  {{- end }}
spec:
  group: transcripts.rigger.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: {{ .Release.Name }}-webhook-service, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
