apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: manager-role
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: certs-role
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: certs-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: certs-role
  namespace: system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: certs-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: own-namespace-role
  namespace: system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: own-namespace-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: api-service-role
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: api-service-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: front-proxy-role
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: front-proxy-role}
subjects:
- {kind: ServiceAccount, name: manager, namespace: system}
