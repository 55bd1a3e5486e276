# Ollama, behind a Service named ollama in this namespace. It needs no key.
#
# Ollama drops history that does not fit without saying so. Keep contextWindow
# equal to its OLLAMA_CONTEXT_LENGTH, so that Rigger compacts first.
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: ollama
spec:
  instructions: Answer in three sentences or fewer.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: ollama
spec:
  loops: [ollama]
  primers: [ollama]
  model:
    name: qwen3:8b
    baseURL: http://ollama:11434/v1
    contextWindow: 32768
    maxOutputTokens: 4096
