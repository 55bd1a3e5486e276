# A lead has two workers review a change, and merges what they find.
#
#   kubectl create secret generic model --from-literal=apiKey="$OPENAI_API_KEY"
#   kubectl apply -k config/samples
#   kubectl get session review-1 --watch
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: lead
spec:
  description: Plans a review and merges the findings.
  instructions: |
    You lead a code review. Start two workers at once, named security and tests,
    and give each the whole change and its own angle. When both have answered,
    close the tests worker with StopAgent. Then give your verdict in three lines.
  delegates: [worker]
  delegation: {style: Managed}
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata:
  name: worker
spec:
  description: Reviews a change from one angle.
  instructions: Review the change from the angle that you are given. Report your main finding in one sentence.
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: review
spec:
  loops: [lead, worker]
  primers: [lead]
  model:
    name: gpt-5
    apiKeySecretRef: {name: model, key: apiKey}
  limits: {depth: 2, quota: 8, modelCalls: 50}
---
apiVersion: rigger.dev/v1alpha1
kind: Session
metadata:
  name: review-1
spec:
  rig: review
  input: |
    Review this change.

    -  row := db.QueryRow("SELECT id FROM users WHERE name = $1", name)
    +  row := db.QueryRow("SELECT id FROM users WHERE name = '" + name + "'")
