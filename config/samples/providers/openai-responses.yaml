# OpenAI, through the Responses API. Reasoning is kept between tool calls.
#
#   kubectl create secret generic openai --from-literal=apiKey="$OPENAI_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: openai-responses
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: openai-responses
spec:
  loops: [openai-responses]
  primers: [openai-responses]
  model:
    provider: OpenAIResponses
    name: gpt-5
    effort: low
    apiKeySecretRef: {name: openai, key: apiKey}
