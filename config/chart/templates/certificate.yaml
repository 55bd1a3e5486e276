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
  issuerRef: {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-ca" .Release.Name)) | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
---
# Under a lasting authority, the API server still trusts the old certificate
# while the kubelet mounts a renewed one.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "rigger.metadata" (list . "ca") | nindent 2 }}
spec:
  ca: {secretName: {{ .Release.Name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "rigger.metadata" (list . "ca") | nindent 2 }}
spec:
  secretName: {{ .Release.Name }}-ca
  commonName: rigger-ca
  isCA: true
  duration: 87600h0m0s
  privateKey: {rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ .Release.Name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "rigger.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
