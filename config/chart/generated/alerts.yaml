apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: alerts
spec:
  groups:
  - name: rigger
    rules:
    - alert: RiggerDown
      expr: absent(rigger_sessions)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No Rigger manager is being scraped.
        description: While none runs, Sessions stand still, new ones are refused, and deleted namespaces may stay Terminating. Check the manager's Pod.
    - alert: RiggerSessionsParked
      expr: sum by (namespace, reason) (rigger_sessions_pending{reason=~"JournalLost|JournalUnreadable|StoreUnavailable"}) > 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: Sessions wait for their journals.
        description: "{{ $value }} Sessions are Pending with {{ $labels.reason }}. Their Ready condition says what to do."
    - alert: RiggerJournalSlow
      expr: histogram_quantile(0.99, sum by (namespace, le) (rate(rigger_journal_write_duration_seconds_bucket[5m]))) > 0.5
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Journal writes are slow.
        description: One write in a hundred takes over half a second, and every step of an agent waits for one. Check the volume or the database.
    - alert: RiggerModelCallsFailing
      expr: |
        sum by (namespace) (rate(rigger_model_call_duration_seconds_count{outcome="error"}[10m]))
          / sum by (namespace) (rate(rigger_model_call_duration_seconds_count[10m])) > 0.25
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Over a quarter of model calls fail.
        description: Look for a provider's outage, a rate limit or an expired key in the logs of recent Sessions.
    - alert: RiggerSessionsQueued
      expr: sum by (namespace) (rigger_sessions_pending{reason="Queued"}) > 0
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Sessions have been queueing for half an hour.
        description: "{{ $value }} Sessions wait for a slot. Raise maxRunning or maxRunningPerNamespace, or start fewer."
