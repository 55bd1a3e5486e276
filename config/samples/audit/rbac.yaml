# The CronJob starts a Session, follows it and reads its answer. It cannot edit,
# approve or delete anything, or read the model's key.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: audit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: audit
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
  name: audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: audit}
subjects:
- {kind: ServiceAccount, name: audit}
---
# What the tool server may read, in every namespace. All of it can reach the
# model's provider, so Secrets, ConfigMaps and logs are left out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: audit-read
rules:
- apiGroups: [""]
  resources: [events, namespaces, services]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [daemonsets, deployments, statefulsets]
  verbs: [get, list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [get, list]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings, clusterroles, rolebindings, roles]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: audit-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: audit-read}
subjects:
- {kind: ServiceAccount, name: kubernetes-mcp}
