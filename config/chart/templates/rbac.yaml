{{- /* A role and its binding to the manager. Takes (list $ name namespace rules); no namespace makes a ClusterRole. */}}
{{- define "rigger.grant" }}
{{- $ := index . 0 }}
{{- $namespace := index . 2 }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" (printf "%s-%s" $.Release.Name (index . 1)) "labels" (include "rigger.labels" $ | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- index . 3 | toYaml | replace "- rigger-" (printf "- %s-" $.Release.Name) | nindent 0 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
subjects:
- {kind: ServiceAccount, name: {{ $.Release.Name }}-manager, namespace: {{ $.Release.Namespace | quote }}}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "rigger.metadata" (list . "manager") | nindent 2 }}

{{- range $role := include "rigger.generated" (list . "generated/role.yaml") | fromJsonArray }}
{{- $name := $role.metadata.name }}
{{- if and (has $name (list "certs-role" "api-service-role")) $.Values.certManager.enabled }}
{{- continue }}
{{- else if and (has $name (list "front-proxy-role" "api-service-role")) (not $.Values.transcripts.enabled) }}
{{- continue }}
{{- else if and (eq $name "front-proxy-role") $.Values.namespaces }}
{{- include "rigger.grant" (list $ $name "kube-system" $role.rules) }}
{{- else if eq $role.kind "Role" }}
{{- include "rigger.grant" (list $ $name $.Release.Namespace $role.rules) }}
{{- else if and (eq $name "manager-role") $.Values.namespaces }}
{{- range $.Values.namespaces }}
{{- include "rigger.grant" (list $ $name . $role.rules) }}
{{- end }}
{{- else }}
{{- include "rigger.grant" (list $ $name "" $role.rules) }}
{{- end }}
{{- end }}

{{- range include "rigger.generated" (list . "generated/user_roles.yaml") | fromJsonArray }}
{{- $_ := set .metadata "name" (printf "%s-%s" $.Release.Name .metadata.name) }}
---
{{ toYaml . }}
{{- end }}
