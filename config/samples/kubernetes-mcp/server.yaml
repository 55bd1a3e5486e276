# https://github.com/containers/kubernetes-mcp-server
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubernetes-mcp
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubernetes-mcp
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kubernetes-mcp}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kubernetes-mcp}
    spec:
      serviceAccountName: kubernetes-mcp
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: server
        image: quay.io/containers/kubernetes_mcp_server:v0.0.67
        args:
        - --port=8080
        - --stateless
        # Leaves out the config toolset, which shows the server's own kubeconfig.
        - --toolsets=core
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: http}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: kubernetes-mcp
spec:
  selector: {app.kubernetes.io/name: kubernetes-mcp}
  ports:
  - {name: http, port: 8080, targetPort: http}
---
# The server asks for no login, so whoever reaches it has its rights. This lets in
# the operator alone, which calls it only for Loops of this namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kubernetes-mcp
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: kubernetes-mcp}
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: rigger-system}
      podSelector:
        matchLabels: {app.kubernetes.io/name: rigger}
    ports:
    - {port: http}
