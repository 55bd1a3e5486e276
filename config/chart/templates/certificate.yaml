{{- if not .Values.certManager.enabled -}}
{{- /* The manager fills this Secret. It has no data here, so upgrades leave the certificate alone. */ -}}
apiVersion: v1
kind: Secret
metadata: {{- include "rigger.metadata" (list . "webhook-cert") | nindent 2 }}
{{- else -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "rigger.metadata" (list . "webhook-cert") | nindent 2 }}
spec:
  secretName: {{ .Release.Name }}-webhook-cert
  dnsNames: [{{ .Release.Name }}-webhook-service.{{ .Release.Namespace }}.svc]
  issuerRef: {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-self-signed" .Release.Name)) | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
  # A self-signed certificate is its own authority. With one key throughout, the
  # API server still trusts the old certificate while the kubelet mounts the new.
  commonName: {{ .Release.Name }}-webhook
  isCA: true
  privateKey: {rotationPolicy: Never}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "rigger.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
