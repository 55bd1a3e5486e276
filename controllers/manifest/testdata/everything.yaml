apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: lead}
spec:
  description: Plans the review.
  instructions: You lead a review.
  model:
    name: large
    maxOutputTokens: 1000
    maxTokensField: max_tokens
    effort: high
    contextWindow: 100000
    timeout: 90s
    extraBody: {temperature: 0.5, seed: 9007199254740993}
    provider: OpenAI
    baseURL: http://models/v1
    apiKeySecretRef: {name: models, key: apiKey}
    headers: [{name: X-Team, value: ops}, {name: X-Signature, secretRef: {name: models, key: signature}}]
    caSecretRef: {name: corp, key: ca.crt}
  delegates: [worker, auditor]
  delegation: {style: Managed}
  modes:
  - {name: strict, description: Finds fault., instructions: Accept nothing unproven., model: {name: larger}, tools: ["get_*"]}
  runtimes:
  - {delegate: worker, name: cheap, model: {name: tiny}, efforts: [low, medium]}
  mcpServers:
  - name: cluster
    url: http://tools:8080/mcp
    tokenSecretRef: {name: tools, key: token}
    transport: SSE
    timeout: 1m
    tools:
    - {name: "get_*", idempotent: true}
    - {name: patch, approval: Classify, approvalTimeout: 1h, maxCalls: 1}
  outputSchema: {type: object, required: [verdict]}
  limits: {steps: 10, parallelToolCalls: 4, toolResultBytes: 4096}
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: worker}
spec:
  instructions: You check one thing.
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: auditor}
spec:
  description: Audits.
  remote: {url: "http://auditor", tokenSecretRef: {name: auditor, key: token}, timeout: 20m}
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata: {name: review}
spec:
  loops: [lead, worker, auditor]
  primers: [lead, worker]
  activePrimer: lead
  model: {name: small, provider: Anthropic, baseURL: "http://gateway"}
  limits: {depth: 2, quota: 8, modelCalls: 100, tokens: 50000}
  hustles:
    limits: {blockingConcurrent: 3, blockingQueued: 5, backgroundConcurrent: 6, backgroundQueued: 7}
    classifier: {instructions: Approve label changes., model: {name: judge}}
