# vLLM, behind a Service named vllm in this namespace, and started like this:
#
#   vllm serve Qwen/Qwen3-8B --enable-auto-tool-choice --tool-call-parser hermes --api-key "$VLLM_API_KEY"
#   kubectl create secret generic vllm --from-literal=apiKey="$VLLM_API_KEY"
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: vllm
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: vllm
spec:
  loops: [vllm]
  primers: [vllm]
  model:
    name: Qwen/Qwen3-8B
    baseURL: http://vllm:8000/v1
    contextWindow: 32768
    maxOutputTokens: 4096
    extraBody:
      chat_template_kwargs: {enable_thinking: false}
    apiKeySecretRef: {name: vllm, key: apiKey}
