# The lead delegates to a worker, which this Rig leaves out.
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata:
  name: broken
spec:
  loops: [lead]
  primers: [lead]
  model: {name: gpt-5}
  limits: {quota: -1}
