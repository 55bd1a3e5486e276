# Reads Loops, Rigs, Sessions and transcripts. Part of the built-in view, edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [rigger.dev]
  resources: [loops, rigs, sessions]
  verbs: [get, list, watch]
- apiGroups: [transcripts.rigger.dev]
  resources: [transcripts, transcripts/answer, transcripts/log]
  verbs: [get]
---
# Writes them, but cannot approve a tool call. Part of edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [rigger.dev]
  resources: [loops, rigs, sessions]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [transcripts.rigger.dev]
  resources: [transcripts, transcripts/answer, transcripts/log]
  verbs: [get]
---
# Approves and denies tool calls, which is an edit of the Session. Part of admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: approver
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [rigger.dev]
  resources: [sessions]
  verbs: [get, list, watch, update, patch, approve]
- apiGroups: [transcripts.rigger.dev]
  resources: [transcripts, transcripts/answer, transcripts/log]
  verbs: [get]
