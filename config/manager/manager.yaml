apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: system
spec:
  # SQLite has one writer, so the old Pod goes before the new one comes.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: rigger
      app.kubernetes.io/instance: rigger
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rigger
        app.kubernetes.io/instance: rigger
    spec:
      serviceAccountName: manager
      # Longer than the drain and the 10 seconds that the manager takes to stop after it.
      terminationGracePeriodSeconds: 50
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: manager
        image: rigger:dev
        imagePullPolicy: IfNotPresent
        args:
        - --store=/var/lib/rigger/journal.db
        - --drain-timeout=30s
        - --cert-dir=/etc/rigger/certs
        - --cert-secret=rigger-webhook-cert
        - --webhook-service=rigger-webhook-service
        - --webhook-configuration=rigger-validating-webhook-configuration
        env:
        - name: POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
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
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: certs, mountPath: /etc/rigger/certs, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        - {name: journal, mountPath: /var/lib/rigger}
      volumes:
      - name: certs
        secret: {secretName: webhook-cert}
      - name: tmp
        emptyDir: {}
      - name: journal
        persistentVolumeClaim: {claimName: journal}
