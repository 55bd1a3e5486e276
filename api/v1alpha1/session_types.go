package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Session is one run of a Rig. It pins the Rig's definitions when it starts,
// survives restarts of the operator, and never runs again once finished.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=rigger
// +kubebuilder:printcolumn:name="Rig",type=string,JSONPath=`.spec.rig`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Children",type=integer,JSONPath=`.status.quota.used`
// +kubebuilder:printcolumn:name="Quota",type=integer,JSONPath=`.status.quota.limit`
// +kubebuilder:printcolumn:name="Tokens-In",type=integer,JSONPath=`.status.usage.inputTokens`
// +kubebuilder:printcolumn:name="Tokens-Out",type=integer,JSONPath=`.status.usage.outputTokens`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Session struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec starts the run and steers it.
	Spec SessionSpec `json:"spec,omitzero"`

	// Status is a bounded view of the Session's journal.
	// ---
	// It has one writer, and tracking each field's would be a third of the object.
	// +structType=atomic
	// +kubebuilder:default={"observedGeneration":-1}
	Status SessionStatus `json:"status,omitzero"`
}

// SessionSpec starts and steers a run. Cancel, messages, approvals and
// closeAgents are each acted on once; taking one back undoes nothing.
type SessionSpec struct {
	// Rig names the Rig to run, in this namespace. It cannot change.
	// +kubebuilder:validation:MaxLength=253
	Rig string `json:"rig,omitempty"`

	// RigRevision keeps the Session Pending until the Rig has this revision, as
	// printed by "kubectl rig validate".
	// +kubebuilder:validation:MaxLength=128
	RigRevision string `json:"rigRevision,omitempty"`

	// Input is the primer's first message. It cannot change.
	// +kubebuilder:validation:MaxLength=524288
	Input string `json:"input,omitempty"`

	// Primer names the primer that gets the input. The default is the Rig's active
	// primer. It cannot change.
	// +kubebuilder:validation:MaxLength=253
	Primer string `json:"primer,omitempty"`

	// Limits may only tighten the Rig's; 0 or absent keeps the Rig's. They cannot change.
	Limits Limits `json:"limits,omitzero"`

	// Interactive makes the Session go Idle after each answer and await messages.
	// Set it to false to let the Session finish.
	Interactive bool `json:"interactive,omitempty"`

	// ActiveDeadlineSeconds fails the Session this long after it started. Time
	// spent suspended does not count.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`

	// TTLSecondsAfterFinished deletes the Session this long after it finished.
	// Leave it out of a Session kept in Git, which would be recreated and run again.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`

	// Suspend pauses the Session. Set it to false to resume.
	Suspend bool `json:"suspend,omitempty"`

	// Cancel ends the Session for good, and aborts its calls in flight.
	Cancel bool `json:"cancel,omitempty"`

	// Messages are further inputs, delivered in order and once for each id.
	// +kubebuilder:validation:MaxItems=1024
	Messages []Message `json:"messages,omitempty"`

	// Approvals decide the calls in status.pendingApprovals. Writing one needs the
	// verb "approve" on the Session.
	// +kubebuilder:validation:MaxItems=4096
	Approvals []Approval `json:"approvals,omitempty"`

	// CloseAgents lists ids from status.children to close for good, with their descendants.
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=64
	CloseAgents []string `json:"closeAgents,omitempty"`
}

// Message is an input for a primer.
type Message struct {
	// ID is any text that is unique within the Session.
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`

	// Text is what the primer is told.
	// +kubebuilder:validation:MaxLength=524288
	Text string `json:"text,omitempty"`

	// Primer names the primer to tell. The default is the Session's.
	// +kubebuilder:validation:MaxLength=253
	Primer string `json:"primer,omitempty"`

	// Interrupt stops the primer's current turn before the message is delivered.
	Interrupt bool `json:"interrupt,omitempty"`
}

// Approval is a person's decision on one tool call.
type Approval struct {
	// ID is the id of an entry in status.pendingApprovals.
	// +kubebuilder:validation:MaxLength=128
	ID string `json:"id,omitempty"`

	// Decision is Approve, which releases this one call, or Deny.
	Decision Decision `json:"decision,omitempty"`

	// Reason is recorded, and on a denial is told to the model.
	// +kubebuilder:validation:MaxLength=4096
	Reason string `json:"reason,omitempty"`

	// By records who decided. Where set, it must be the user who writes the entry.
	// +kubebuilder:validation:MaxLength=512
	By string `json:"by,omitempty"`
}

// Decision settles an approval.
// +kubebuilder:validation:Enum=Approve;Deny
type Decision string

// The decisions.
const (
	DecisionApprove Decision = "Approve"
	DecisionDeny    Decision = "Deny"
)

// SessionList is a list of Sessions.
// +kubebuilder:object:root=true
type SessionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Session `json:"items"`
}
