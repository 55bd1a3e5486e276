{{- if .Values.monitoring.enabled -}}
{{- range $file := list "alerts" "service_monitor" }}
{{- $object := include "rigger.generated" (list $ (printf "generated/%s.yaml" $file)) | fromJsonArray | first }}
{{- $_ := set $object.metadata "name" (printf "%s-%s" $.Release.Name $object.metadata.name) }}
{{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
{{- $_ := merge $object.metadata.labels $.Values.monitoring.labels }}
{{ toYaml $object }}
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rigger.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  rigger.json: {{ .Files.Get "generated/dashboard.json" | quote }}
{{- end }}
