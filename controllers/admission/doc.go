// Package admission holds the validating webhooks of Loops, Rigs and Sessions.
//
// GitOps tools apply objects in their own order, and Flux dry-runs a whole commit
// against the old objects first. So what is wrong in itself is always denied, a
// conflict with a stored object is denied only on a real write, and an object
// that does not exist yet is only a warning.
package admission

// The webhooks fail closed, but match only the writes that they could deny. So
// with the operator down one can still label or delete anything, and cancel or
// suspend a Session. The webhook on deletions only warns, and fails open.

// +kubebuilder:webhookconfiguration:mutating=false,name=validating-webhook-configuration

// +kubebuilder:webhook:name=loops.rigger.dev,path=/validate-rigger-dev-v1alpha1-loop,groups=rigger.dev,versions=v1alpha1,resources=loops,verbs=create;update,mutating=false,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"spec-changed","expression":"oldObject == null || object.?spec != oldObject.?spec"}]}`

// +kubebuilder:webhook:name=loop-deletions.rigger.dev,path=/validate-rigger-dev-v1alpha1-loop,groups=rigger.dev,versions=v1alpha1,resources=loops,verbs=delete,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=2,admissionReviewVersions=v1

// +kubebuilder:webhook:name=rigs.rigger.dev,path=/validate-rigger-dev-v1alpha1-rig,groups=rigger.dev,versions=v1alpha1,resources=rigs,verbs=create;update,mutating=false,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"spec-changed","expression":"oldObject == null || object.?spec != oldObject.?spec"}]}`

// A new Session has a webhook to itself, which spares the API server a match condition.

// +kubebuilder:webhook:name=sessions.rigger.dev,path=/validate-rigger-dev-v1alpha1-session,groups=rigger.dev,versions=v1alpha1,resources=sessions,verbs=create,mutating=false,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1

// +kubebuilder:webhook:name=session-edits.rigger.dev,path=/validate-rigger-dev-v1alpha1-session,groups=rigger.dev,versions=v1alpha1,resources=sessions,verbs=update,mutating=false,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"more-than-cancel-or-suspend-changed","expression":"[object, oldObject].exists(o, has(o.spec) && o.spec.exists(f, !(f in ['cancel', 'suspend']) && object.?spec[?f] != oldObject.?spec[?f]))"}]}`
