{{- $configuration := include "rigger.generated" (list . "generated/webhooks.yaml") | fromJsonArray | first }}
{{- $_ := set $configuration.metadata "name" (printf "%s-validating-webhook-configuration" .Release.Name) }}
{{- if .Values.certManager.enabled }}
{{- $_ := set $configuration.metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/%s-webhook-cert" .Release.Namespace .Release.Name)) }}
{{- end }}
{{- range $hook := $configuration.webhooks }}
{{- $_ := set $hook.clientConfig.service "name" (printf "%s-webhook-service" $.Release.Name) }}
{{- $_ := set $hook.clientConfig.service "namespace" $.Release.Namespace }}
{{- with $.Values.namespaces }}
{{- $served := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" . }}
{{- $_ := set $hook "namespaceSelector" (dict "matchExpressions" (list $served)) }}
{{- end }}
{{- end }}
{{- toYaml $configuration }}
