package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Rig joins Loops into a checked delegation graph, with the limits that each of
// its Sessions runs under.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=rigger
// +kubebuilder:printcolumn:name="Primers",type=string,JSONPath=`.spec.primers`
// +kubebuilder:printcolumn:name="Depth",type=integer,JSONPath=`.status.limits.depth`
// +kubebuilder:printcolumn:name="Quota",type=integer,JSONPath=`.status.limits.quota`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Rig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec defines the graph and its limits. An edit reaches new Sessions only.
	Spec RigSpec `json:"spec,omitzero"`

	// Status reports whether Sessions can start, and on which revision.
	// +structType=atomic
	// +kubebuilder:default={"observedGeneration":-1}
	Status RigStatus `json:"status,omitzero"`
}

// RigSpec defines a graph of Loops.
type RigSpec struct {
	// Loops names every Loop of the Rig, each once. It must hold every delegate,
	// and a primer must reach each.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=253
	Loops []string `json:"loops,omitempty"`

	// Primers names the root Loops, which take a Session's input and messages.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	Primers []string `json:"primers,omitempty"`

	// ActivePrimer gets the input of a Session that names no primer. It is needed
	// only with several primers.
	// +kubebuilder:validation:MaxLength=253
	ActivePrimer string `json:"activePrimer,omitempty"`

	// Model serves the Loops that name no model, or no connection.
	Model *Model `json:"model,omitempty"`

	// Limits bound each Session. 0 or absent takes the default.
	Limits Limits `json:"limits,omitzero"`

	// Hustles configures the internal model calls: compaction and the classifier.
	Hustles Hustles `json:"hustles,omitzero"`
}

// Limits bound a whole Session.
type Limits struct {
	// Depth is the number of levels of agents, the primers' included: 1 permits no
	// child. A Rig's default is 3.
	Depth int32 `json:"depth,omitempty"`

	// Quota is the number of children that a Session may ever start. Nothing
	// refunds it. A Rig's default is 64.
	Quota int32 `json:"quota,omitempty"`

	// ModelCalls bounds a Session's model calls, retries and hustles included. A
	// Rig's default is 2000.
	ModelCalls int32 `json:"modelCalls,omitempty"`

	// Tokens bounds a Session's input and output tokens together. It has no default.
	Tokens int64 `json:"tokens,omitempty"`
}

// Hustles configures internal model calls, which use no depth or quota.
type Hustles struct {
	// Limits bound the two lanes that hustles run in.
	Limits HustleLimits `json:"limits,omitzero"`

	// Classifier judges the tool calls whose approval is Classify. It approves one
	// call or leaves it to a person.
	Classifier *Classifier `json:"classifier,omitempty"`
}

// HustleLimits bound the hustle lanes of a Session. 0 takes the default.
type HustleLimits struct {
	// BlockingConcurrent is how many hustles that an agent waits for run at once.
	// The default is 2.
	BlockingConcurrent int32 `json:"blockingConcurrent,omitempty"`

	// BlockingQueued is how many of them may wait. The default is 64.
	BlockingQueued int32 `json:"blockingQueued,omitempty"`

	// BackgroundConcurrent is how many background hustles run at once. The default is 1.
	BackgroundConcurrent int32 `json:"backgroundConcurrent,omitempty"`

	// BackgroundQueued is how many of them may wait. The default is 64.
	BackgroundQueued int32 `json:"backgroundQueued,omitempty"`
}

// Classifier is a model that may approve tool calls.
type Classifier struct {
	// Instructions say which calls are safe to approve.
	// +kubebuilder:validation:MaxLength=65536
	Instructions string `json:"instructions,omitempty"`

	// Model is the model that judges. It inherits from the Rig's.
	Model *Model `json:"model,omitempty"`
}

// RigStatus is the observed state of a Rig.
type RigStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Revision is a hash of the Rig and its Loops, which new Sessions pin. It is
	// empty while the Rig is not ready.
	Revision string `json:"revision,omitempty"`

	// Limits are the limits in effect, with defaults filled in.
	Limits Limits `json:"limits,omitzero"`

	// Conditions are Ready, with Reconciling while the Rig waits for its Loops and
	// Stalled while its own spec is invalid.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RigList is a list of Rigs.
// +kubebuilder:object:root=true
type RigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Rig `json:"items"`
}
