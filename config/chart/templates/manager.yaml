{{- $postgres := .Values.postgres.secretName }}
{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several (not $postgres) }}
{{- fail "SQLite allows one replica: set replicas to 1, or set postgres.secretName to a Secret that holds a postgres:// address" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rigger.metadata" (list . "manager") | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  {{- if $postgres }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- else }}
  # SQLite has one writer, so the old Pod goes before the new one comes.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {{- include "rigger.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "rigger.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}-manager
      # Longer than the drain and the 10 seconds that the manager takes to stop after it.
      terminationGracePeriodSeconds: {{ add .Values.drainTimeoutSeconds 20 }}
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if and $several (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "rigger.labels" $ | nindent 12 }}
      {{- end }}
      {{- end }}
      containers:
      - name: manager
        image: {{ quote .Values.image }}
        imagePullPolicy: {{ .Values.imagePullPolicy }}
        args:
        {{- if not $postgres }}
        - --store=/var/lib/rigger/journal.db
        {{- end }}
        - --drain-timeout={{ int .Values.drainTimeoutSeconds }}s
        - --cert-dir=/etc/rigger/certs
        {{- if not .Values.certManager.enabled }}
        - --cert-secret={{ .Release.Name }}-webhook-cert
        - --webhook-service={{ .Release.Name }}-webhook-service
        - --webhook-configuration={{ .Release.Name }}-validating-webhook-configuration
        {{- end }}
        {{- if not .Values.transcripts.enabled }}
        - --transcripts=false
        {{- end }}
        {{- with .Values.namespaces }}
        - --namespaces={{ join "," . }}
        {{- end }}
        {{- range $name, $limit := pick .Values "maxDepth" "maxQuota" "maxRunning" "maxRunningPerNamespace" "maxJournalBytes" }}
        {{- with $limit }}
        - --{{ kebabcase $name }}={{ int64 . }}
        {{- end }}
        {{- end }}
        {{- range .Values.egress.allow }}
        - {{ printf "--allow-egress=%s" . | quote }}
        {{- end }}
        {{- with .Values.egress.proxy }}
        - {{ printf "--proxy=%s" . | quote }}
        {{- end }}
        {{- if .Values.egress.caBundle.configMapName }}
        - --ca-bundle=/etc/rigger/ca/{{ .Values.egress.caBundle.key }}
        {{- end }}
        {{- with .Values.tracing.endpoint }}
        - {{ printf "--otlp-endpoint=%s" . | quote }}
        - --trace-ratio={{ $.Values.tracing.ratio }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        {{- if $postgres }}
        - name: RIGGER_STORE
          valueFrom: {secretKeyRef: {name: {{ quote $postgres }}, key: {{ quote .Values.postgres.secretKey }}}}
        {{- end }}
        {{- with .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        startupProbe:
          httpGet: {path: /healthz, port: probes}
          periodSeconds: 1
          failureThreshold: 300
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          periodSeconds: 2
          timeoutSeconds: 5
        {{- if $postgres }}
        # Serve webhooks until the Service has stopped sending them here.
        lifecycle:
          preStop: {sleep: {seconds: 5}}
        {{- end }}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: certs, mountPath: /etc/rigger/certs, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if not $postgres }}
        - {name: journal, mountPath: /var/lib/rigger}
        {{- end }}
        {{- if .Values.egress.caBundle.configMapName }}
        - {name: ca, mountPath: /etc/rigger/ca, readOnly: true}
        {{- end }}
      volumes:
      - name: certs
        secret: {secretName: {{ .Release.Name }}-webhook-cert}
      - name: tmp
        emptyDir: {}
      {{- if not $postgres }}
      - name: journal
        persistentVolumeClaim: {claimName: {{ .Values.sqlite.existingClaim | default (printf "%s-journal" .Release.Name) | quote }}}
      {{- end }}
      {{- with .Values.egress.caBundle.configMapName }}
      - name: ca
        configMap: {name: {{ quote . }}}
      {{- end }}
