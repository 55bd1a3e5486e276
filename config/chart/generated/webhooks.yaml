---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-rigger-dev-v1alpha1-loop
  failurePolicy: Ignore
  name: loop-deletions.rigger.dev
  rules:
  - apiGroups:
    - rigger.dev
    apiVersions:
    - v1alpha1
    operations:
    - DELETE
    resources:
    - loops
  sideEffects: None
  timeoutSeconds: 2
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-rigger-dev-v1alpha1-loop
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: spec-changed
  name: loops.rigger.dev
  rules:
  - apiGroups:
    - rigger.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - loops
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-rigger-dev-v1alpha1-rig
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: spec-changed
  name: rigs.rigger.dev
  rules:
  - apiGroups:
    - rigger.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - rigs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-rigger-dev-v1alpha1-session
  failurePolicy: Fail
  matchConditions:
  - expression: '[object, oldObject].exists(o, has(o.spec) && o.spec.exists(f, !(f
      in [''cancel'', ''suspend'']) && object.?spec[?f] != oldObject.?spec[?f]))'
    name: more-than-cancel-or-suspend-changed
  name: session-edits.rigger.dev
  rules:
  - apiGroups:
    - rigger.dev
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - sessions
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-rigger-dev-v1alpha1-session
  failurePolicy: Fail
  name: sessions.rigger.dev
  rules:
  - apiGroups:
    - rigger.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - sessions
  sideEffects: None
  timeoutSeconds: 10
