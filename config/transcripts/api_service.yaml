# The manager fills in the caBundle.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.transcripts.rigger.dev
spec:
  group: transcripts.rigger.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: webhook-service, namespace: system}
