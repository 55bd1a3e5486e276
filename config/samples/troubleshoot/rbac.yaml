# What the tool server may read, in every namespace. All of it can reach the
# model's provider, so Secrets and ConfigMaps are left out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troubleshoot-read
rules:
- apiGroups: [""]
  resources: [events, namespaces, nodes, persistentvolumeclaims, pods, pods/log, resourcequotas, services]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: troubleshoot-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: troubleshoot-read}
subjects:
- {kind: ServiceAccount, name: kubernetes-mcp}
---
# What the fixer's calls may change. It is bound nowhere: add a RoleBinding to each
# namespace that may be mended.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troubleshoot-fix
rules:
- apiGroups: [apps]
  resources: [daemonsets, deployments, statefulsets]
  verbs: [patch]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [get, update]
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
