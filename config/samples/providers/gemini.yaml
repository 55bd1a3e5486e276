# Gemini, through its OpenAI-compatible endpoint.
#
#   kubectl create secret generic gemini --from-literal=apiKey="$GEMINI_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: gemini
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: gemini
spec:
  loops: [gemini]
  primers: [gemini]
  model:
    name: gemini-3-flash-preview
    baseURL: https://generativelanguage.googleapis.com/v1beta/openai/
    effort: low
    apiKeySecretRef: {name: gemini, key: apiKey}
