package event

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// LoopStarted creates an agent. For a child it is also the spending of quota.
type LoopStarted struct {
	// Parent is empty for a primer.
	Parent identity.AgentID   `json:"parent,omitempty"`
	Loop   identity.AgentName `json:"loop"`
	Name   string             `json:"name"`
	// Revision is the Loop's policy revision.
	Revision string               `json:"revision"`
	Mode     string               `json:"mode,omitempty"`
	Runtime  tool.DelegateRuntime `json:"runtime,omitzero"`
	Foreign  bool                 `json:"foreign,omitempty"`
}

// ToolsRequested is an attempt to list an agent's tools.
type ToolsRequested struct{}

// AgentPrepared freezes an agent's prompt and tools before its first model call.
type AgentPrepared struct {
	System string `json:"system,omitempty"`
	Tools  []Tool `json:"tools,omitempty"`
}

// Tool is a tool as it was offered to an agent.
type Tool struct {
	inference.ToolSpec
	// Origin is zero for the delegation tools.
	Origin ToolOrigin  `json:"origin,omitzero"`
	Policy tool.Policy `json:"policy,omitzero"`
}

// ToolOrigin names a tool as its set does.
type ToolOrigin struct {
	Set  string `json:"set"`
	Name string `json:"name"`
}

// AgentClosed makes a child a tombstone.
type AgentClosed struct {
	Reason CloseReason `json:"reason"`
}

// CloseReason says why a child became a tombstone.
type CloseReason string

// The reasons for a tombstone.
const (
	ClosedByParent           CloseReason = "ClosedByParent"
	ClosedByOperator         CloseReason = "ClosedByOperator"
	ClosedAncestor           CloseReason = "AncestorClosed"
	ClosedSessionEnded       CloseReason = "SessionEnded"
	ClosedRuntimeUnavailable CloseReason = "RuntimeUnavailable"
	ClosedDefinitionChanged  CloseReason = "DefinitionChanged"
)

// InputQueued puts text in an agent's queue: a person's message, a parent's
// request, or a child's hand-back.
type InputQueued struct {
	Text string `json:"text"`
	// MessageID latches a person's message, so that it is accepted once.
	MessageID string   `json:"messageID,omitempty"`
	Request   *Request `json:"request,omitempty"`
	// HandBack is the background request that this input answers.
	HandBack int64 `json:"handBack,omitempty"`
}

// Request is a parent's claim on the answer to an input.
type Request struct {
	// Start tells a start from a message.
	Start      bool `json:"start,omitempty"`
	Background bool `json:"background,omitempty"`
	// Call is the tool call of the parent's step that waits for the answer. It is
	// nil if nobody waits, or a Go caller does.
	Call    *int          `json:"call,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// InputsFolded moves inputs from the queue into history, starting no turn.
type InputsFolded struct {
	Inputs []int64 `json:"inputs"`
}

// RequestDetached moves a request to the background, as nobody waits any more.
type RequestDetached struct {
	Request int64 `json:"request"`
}

// RequestResolved closes a request. If its input still waits, it is dropped.
type RequestResolved struct {
	Request int64               `json:"request"`
	Status  tool.ResponseStatus `json:"status"`
}

// HandBackDiscarded records a hand-back whose addressee is a tombstone.
type HandBackDiscarded struct {
	Request int64 `json:"request"`
}

// DelegationRefused records that an agent was refused an operation.
type DelegationRefused struct {
	Refusal tool.DelegateError `json:"refusal"`
}
