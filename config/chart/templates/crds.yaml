{{- /* Helm never upgrades what is in crds/, so these are templates. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- range include "rigger.generated" (list $ $path) | fromJsonArray }}
---
{{ merge . (dict "metadata" (dict "annotations" (include "rigger.keep" $ | fromYaml))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
