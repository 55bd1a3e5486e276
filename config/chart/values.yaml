# Build it with `make docker-build IMG=...` and push it where the cluster can pull it.
image: rigger:dev
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs PostgreSQL.
replicas: 1

# The namespaces to serve. Empty means all. With a list, the manager gets a Role
# in each, and no cluster-wide right to Secrets or to Rigger's own kinds.
namespaces: []

# The volume for SQLite, the default store. Uninstalling keeps it.
sqlite:
  size: 10Gi
  # Use block storage: SQLite is not safe on a network file system.
  storageClassName: ""
  # A claim of your own, in place of the chart's.
  existingClaim: ""

# Naming a Secret that holds a postgres:// address moves the store there.
postgres:
  secretName: ""
  secretKey: uri

# The most that any Rig may ask for. 0 takes the manager's default: 16 and 4096.
maxDepth: 0
maxQuota: 0

# The most Sessions that run at once, and the size of its journal at which one
# fails. 0 takes the manager's default: 512, 256 and 256 MiB.
maxRunning: 0
maxRunningPerNamespace: 0
maxJournalBytes: 0

# How long calls in flight may finish when a Pod stops.
drainTimeoutSeconds: 30

egress:
  # Private CIDRs, addresses and hosts that tenants' URLs may reach.
  allow: []
  # A forward proxy for tenants' calls. If its URL holds a password, leave this
  # empty and set RIGGER_PROXY from a Secret in extraEnv.
  proxy: ""
  # A ConfigMap of further certificate authorities to trust in those calls.
  caBundle:
    configMapName: ""
    key: ca.crt

# By default the manager issues and renews its own webhook certificate.
certManager:
  enabled: false
  # Empty makes a private authority for this release.
  issuerRef: {}

# The aggregated API that `kubectl rig logs` and `output` read. While the manager
# is down, it keeps deleted namespaces Terminating. A cluster has one, so turn it
# off for a second release.
transcripts:
  enabled: true

tracing:
  # An OTLP/HTTP receiver, such as http://collector.monitoring:4318. Empty sends nothing.
  endpoint: ""
  # The share of Sessions to trace.
  ratio: 1

# A ServiceMonitor and alerts for the Prometheus Operator, and a dashboard for
# Grafana's sidecar.
monitoring:
  enabled: false
  # Labels by which your Prometheus selects them.
  labels: {}

crds:
  # Turn off for a second release in one cluster. Uninstalling keeps the CRDs.
  install: true

# Takes effect with more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Empty spreads several replicas over nodes and zones, where the cluster has room.
topologySpreadConstraints: []

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

podSecurityContext:
  runAsNonRoot: true
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# Further flags and environment variables for the manager.
extraArgs: []
extraEnv: []
