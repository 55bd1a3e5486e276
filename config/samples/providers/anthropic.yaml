# Anthropic. Prompt caching is on.
#
#   kubectl create secret generic anthropic --from-literal=apiKey="$ANTHROPIC_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: anthropic
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: anthropic
spec:
  loops: [anthropic]
  primers: [anthropic]
  model:
    provider: Anthropic
    name: claude-sonnet-5-5
    effort: medium
    extraBody:
      thinking: {type: adaptive}
    apiKeySecretRef: {name: anthropic, key: apiKey}
