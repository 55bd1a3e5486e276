package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SessionStatus is a view of a Session's journal, kept under 256 KiB.
type SessionStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase sums up the Session. Succeeded, Failed and Cancelled are final.
	Phase Phase `json:"phase,omitempty"`

	// Conditions are Ready, Reconciling, Stalled and Finished. Ready always carries
	// the reason, and a message that says what to do.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Revision is the Rig revision that the Session is pinned to.
	Revision string `json:"revision,omitempty"`

	// Journal says how far the journal had come. It is never lowered.
	Journal JournalPosition `json:"journal,omitzero"`

	// AcceptedMessages lists the ids of the messages that are in the journal: those
	// that are still in spec.messages, and the latest 256.
	AcceptedMessages []string `json:"acceptedMessages,omitempty"`

	// AcceptedMessagesTruncated says that acceptedMessages leaves out older ones.
	AcceptedMessagesTruncated bool `json:"acceptedMessagesTruncated,omitempty"`

	// StartTime is when the Session started.
	StartTime *metav1.Time `json:"startTime,omitempty"`

	// CompletionTime is when the Session finished.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`

	// Output is the primer's latest answer, cut to 32 KiB.
	// +kubebuilder:validation:MaxLength=32768
	Output string `json:"output,omitempty"`

	// OutputTruncated says that output was cut. "kubectl rig output" gives the whole.
	OutputTruncated bool `json:"outputTruncated,omitempty"`

	// Quota counts the children started against the limit.
	Quota QuotaStatus `json:"quota,omitzero"`

	// Depth gives the deepest level reached against the limit.
	Depth DepthStatus `json:"depth,omitzero"`

	// Usage counts the calls and tokens of the whole tree.
	Usage Usage `json:"usage,omitzero"`

	// Refusals counts the refused delegation requests, by kind.
	Refusals map[string]int64 `json:"refusals,omitempty"`

	// Children is the whole tree below the primers, closed agents too.
	// +kubebuilder:validation:MaxItems=256
	Children []Child `json:"children,omitempty"`

	// ChildrenTruncated says that children leaves some out.
	ChildrenTruncated bool `json:"childrenTruncated,omitempty"`

	// Tombstones are the children that were closed for good.
	// +kubebuilder:validation:MaxItems=256
	Tombstones []Tombstone `json:"tombstones,omitempty"`

	// TombstonesTruncated says that tombstones leaves some out.
	TombstonesTruncated bool `json:"tombstonesTruncated,omitempty"`

	// PendingApprovals are the tool calls that wait for an entry in spec.approvals.
	// +kubebuilder:validation:MaxItems=256
	PendingApprovals []PendingApproval `json:"pendingApprovals,omitempty"`

	// PendingApprovalsTruncated says that more wait than are listed. They appear
	// as the listed ones are decided.
	PendingApprovalsTruncated bool `json:"pendingApprovalsTruncated,omitempty"`
}

// Phase sums up a Session.
// +kubebuilder:validation:Enum=Pending;Running;AwaitingApproval;Idle;Suspended;Succeeded;Failed;Cancelled
type Phase string

// The phases of a Session.
const (
	PhasePending          Phase = "Pending"
	PhaseRunning          Phase = "Running"
	PhaseAwaitingApproval Phase = "AwaitingApproval"
	PhaseIdle             Phase = "Idle"
	PhaseSuspended        Phase = "Suspended"
	PhaseSucceeded        Phase = "Succeeded"
	PhaseFailed           Phase = "Failed"
	PhaseCancelled        Phase = "Cancelled"
)

// Finished reports whether a Session in this phase will never run again.
func (p Phase) Finished() bool {
	return p == PhaseSucceeded || p == PhaseFailed || p == PhaseCancelled
}

// JournalPosition is a place in a store.
type JournalPosition struct {
	// StoreID identifies the store that holds the journal.
	StoreID string `json:"storeID,omitempty"`

	// Sequence is the number of records that were on disk.
	Sequence int64 `json:"sequence,omitempty"`
}

// QuotaStatus is the use of a Session's quota.
type QuotaStatus struct {
	// Limit is the number of children that the Session may ever start.
	Limit int32 `json:"limit"`

	// Used is the number that it has started.
	Used int32 `json:"used"`
}

// DepthStatus is the use of a Session's depth.
type DepthStatus struct {
	// Limit is the number of levels permitted, the primers' included.
	Limit int32 `json:"limit"`

	// Reached is the deepest level at which an agent started. Primers stand at 0.
	Reached int32 `json:"reached"`
}

// Usage counts what a Session has spent.
type Usage struct {
	// ModelCalls counts attempts at model calls, hustles included.
	ModelCalls int64 `json:"modelCalls"`

	// ToolCalls counts tool calls.
	ToolCalls int64 `json:"toolCalls"`

	// InputTokens is the sum that the providers reported, cached tokens included.
	InputTokens int64 `json:"inputTokens"`

	// OutputTokens is the sum that the providers reported.
	OutputTokens int64 `json:"outputTokens"`
}

// Child is an agent that another started.
type Child struct {
	// ID identifies the agent. Ids sort in the order of starting.
	ID string `json:"id"`

	// ParentID is the id of the agent that started it.
	ParentID string `json:"parentID,omitempty"`

	// Name is what its parent called it.
	Name string `json:"name,omitempty"`

	// Loop is the Loop that it runs.
	Loop string `json:"loop"`

	// Depth is its level: 1 for the child of a primer.
	Depth int32 `json:"depth"`

	// State is working, idle, or unavailable once it is closed.
	State string `json:"state"`

	// Outcome is how its last turn ended: completed, interrupted, failed or timed_out.
	Outcome string `json:"outcome,omitempty"`
}

// Tombstone is a child that was closed for good. Its quota stays spent.
type Tombstone struct {
	// ID is the id of the child.
	ID string `json:"id"`

	// Loop is the Loop that it ran.
	Loop string `json:"loop"`

	// Reason is ClosedByParent, ClosedByOperator, AncestorClosed, SessionEnded,
	// RuntimeUnavailable or DefinitionChanged.
	Reason string `json:"reason"`

	// Time is when it was closed.
	Time metav1.Time `json:"time,omitzero"`
}

// PendingApproval is a tool call that waits for a person.
type PendingApproval struct {
	// ID is what an entry in spec.approvals must name.
	ID string `json:"id"`

	// AgentID is the id of the agent that made the call.
	AgentID string `json:"agentID"`

	// Loop is that agent's Loop.
	Loop string `json:"loop"`

	// Tool is the name of the tool.
	Tool string `json:"tool"`

	// Arguments are the call's arguments, as JSON.
	Arguments string `json:"arguments,omitempty"`

	// ArgumentsTruncated says that arguments was cut. "kubectl rig approve" shows the whole.
	ArgumentsTruncated bool `json:"argumentsTruncated,omitempty"`
}
