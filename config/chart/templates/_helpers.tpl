{{- define "rigger.labels" -}}
app.kubernetes.io/name: rigger
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes (list $ name). */}}
{{- define "rigger.metadata" -}}
{{- $ := first . -}}
name: {{ $.Release.Name }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "rigger.labels" $ | nindent 2 }}
{{- end }}

{{/* Annotations for what holds users' data, and so outlives the release. */}}
{{- define "rigger.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}

{{/* The objects in a file under generated/, labelled, as a JSON array. Takes (list $ path). */}}
{{- define "rigger.generated" -}}
{{- $ := first . -}}
{{- $labels := dict "labels" (include "rigger.labels" $ | fromYaml) -}}
{{- $objects := list -}}
{{- range regexSplit "(?m)^---\\s*$" ($.Files.Get (last .)) -1 -}}
{{- with fromYaml . -}}
{{- $objects = append $objects (merge . (dict "metadata" (deepCopy $labels))) -}}
{{- end -}}
{{- end -}}
{{- toJson $objects -}}
{{- end }}
