# Azure OpenAI. Put in your resource and your deployment. The v1 API works too:
# use https://my-resource.openai.azure.com/openai/v1 as the baseURL.
#
#   kubectl create secret generic azure-openai --from-literal=apiKey="$AZURE_OPENAI_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: azure-openai
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: azure-openai
spec:
  loops: [azure-openai]
  primers: [azure-openai]
  model:
    name: my-deployment
    baseURL: https://my-resource.openai.azure.com/openai/deployments/my-deployment?api-version=2024-10-21
    maxOutputTokens: 8192
    maxTokensField: max_completion_tokens
    headers:
    - name: api-key
      secretRef: {name: azure-openai, key: apiKey}
