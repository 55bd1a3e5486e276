{{- if not (or .Values.postgres.secretName .Values.sqlite.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "rigger.metadata" (list . "journal") | nindent 2 }}
  annotations: {{- include "rigger.keep" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.sqlite.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.sqlite.size | quote }}}
{{- end }}
