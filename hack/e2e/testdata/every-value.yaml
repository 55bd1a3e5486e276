image: registry.example.com/rigger:v1
imagePullPolicy: Always
imagePullSecrets: [{name: registry}]
replicas: 3
namespaces: [default, rigger-system]
postgres: {secretName: database, secretKey: address}
maxDepth: 4
maxQuota: 2000000
maxRunning: 100
maxRunningPerNamespace: 10
maxJournalBytes: 4294967296
drainTimeoutSeconds: 120
egress:
  allow: ["*.corp.example.com", "fd00::/8"]
  proxy: http://proxy.example.com:3128
  caBundle: {configMapName: corp, key: bundle.pem}
podDisruptionBudget: {maxUnavailable: 50%}
podAnnotations: {team: platform}
podLabels: {team: platform}
nodeSelector: {pool: agents}
tolerations: [{key: agents, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]
priorityClassName: system-cluster-critical
extraArgs: [--log-level=debug]
extraEnv: [{name: GOGC, value: "200"}]
tracing: {endpoint: "http://collector.example.com:4318", ratio: 0.25}
