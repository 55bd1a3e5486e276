# Installs the operator from your copy of this repository, then your rigs.
# Set the URL, the image and the path of the rigs.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: rigger
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/platform/rigger
  ref: {branch: main}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rigger
  namespace: flux-system
spec:
  interval: 1h
  sourceRef: {kind: GitRepository, name: rigger}
  path: ./config/default
  images:
  - {name: rigger, newName: registry.example.com/rigger, newTag: v0.1.0}
  prune: true
  # The webhooks fail closed, so the rigs wait until the manager is ready.
  wait: true
  timeout: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rigs
  namespace: flux-system
spec:
  interval: 10m
  dependsOn:
  - name: rigger
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./rigs
  targetNamespace: default
  prune: true
  # This waits for Sessions to finish too, so allow for the longest.
  wait: true
  timeout: 30m
