# OpenAI, through Chat Completions. For a model that reasons while it uses tools,
# see openai-responses.yaml.
#
#   kubectl create secret generic openai --from-literal=apiKey="$OPENAI_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: openai
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: openai
spec:
  loops: [openai]
  primers: [openai]
  model:
    name: gpt-5-mini
    maxOutputTokens: 8192
    apiKeySecretRef: {name: openai, key: apiKey}
