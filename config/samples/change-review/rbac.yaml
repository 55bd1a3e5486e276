# CI starts a Session, follows it and reads its answer. It cannot edit,
# approve or delete anything, or read the keys.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ci
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ci
rules:
- apiGroups: [rigger.dev]
  resources: [sessions]
  verbs: [create, get, list, watch]
- apiGroups: [transcripts.rigger.dev]
  resources: [transcripts, transcripts/answer]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ci}
subjects:
- {kind: ServiceAccount, name: ci}
