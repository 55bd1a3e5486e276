apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata: {name: review, namespace: production}
spec:
  loops: [lead, worker]
  primers: [lead]
  model:
    name: large
    apiKeySecretRef: {name: openai, key: apiKey}
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: lead, namespace: production}
spec:
  instructions: You lead a review.
  delegates: [worker]
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: worker, namespace: production}
spec:
  instructions: You check one thing.
  model:
    name: small
    provider: Anthropic
    apiKeySecretRef: {name: anthropic, key: apiKey}
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [review.yaml]
