// Package view describes a session as of one point in its journal.
package view

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Session is a snapshot that belongs to whoever asked for it.
type Session struct {
	// Sequence is that of the last record which the snapshot covers.
	Sequence int64 `json:"sequence"`
	// Revision is that of the rig which started the session.
	Revision string `json:"revision,omitempty"`
	Phase    Phase  `json:"phase"`
	// Reason and Message say how the session ended or, while it is idle, how the
	// last turn of a primer did.
	Reason    event.Reason `json:"reason,omitempty"`
	Message   string       `json:"message,omitempty"`
	StartedAt time.Time    `json:"startedAt,omitzero"`
	EndedAt   time.Time    `json:"endedAt,omitzero"`
	// WakeAt is when the earliest timer is due, or zero.
	WakeAt time.Time `json:"wakeAt,omitzero"`
	// InFlight counts the calls that were sent and have no result yet.
	InFlight int `json:"inFlight,omitempty"`

	// Output is the latest answer of a primer, uncut.
	Output       string                           `json:"output,omitempty"`
	Limits       event.Limits                     `json:"limits"`
	QuotaUsed    int                              `json:"quotaUsed"`
	DepthReached int                              `json:"depthReached"`
	Usage        Usage                            `json:"usage"`
	Refusals     map[tool.DelegateErrorKind]int64 `json:"refusals,omitempty"`
	// Agents holds primers, children and tombstones, in the order of starting.
	Agents []Agent `json:"agents,omitempty"`
	// Approvals holds those that are pending, oldest first.
	Approvals        []Approval `json:"approvals,omitempty"`
	AcceptedMessages []string   `json:"acceptedMessages,omitempty"`
}

// Phase sums up what a session is doing.
type Phase string

// The phases of a session.
const (
	Running          Phase = "Running"
	AwaitingApproval Phase = "AwaitingApproval"
	Idle             Phase = "Idle"
	Suspended        Phase = "Suspended"
	Succeeded        Phase = "Succeeded"
	Cancelled        Phase = "Cancelled"
	Failed           Phase = "Failed"
)

// Finished reports whether the session will never run again.
func (p Phase) Finished() bool { return p == Succeeded || p == Cancelled || p == Failed }

// Usage is what a session or an agent has spent, hustles included.
type Usage struct {
	ModelCalls int64 `json:"modelCalls"`
	// ToolCalls counts the calls that models asked for, delegation included.
	ToolCalls int64 `json:"toolCalls"`
	inference.Usage
}

// Agent is a primer, a child or a tombstone.
type Agent struct {
	ID identity.AgentID `json:"id"`
	// Parent is empty for a primer.
	Parent  identity.AgentID     `json:"parent,omitempty"`
	Name    string               `json:"name"`
	Loop    identity.AgentName   `json:"loop"`
	Depth   int                  `json:"depth"`
	Mode    string               `json:"mode,omitempty"`
	Runtime tool.DelegateRuntime `json:"runtime,omitzero"`
	State   tool.AgentState      `json:"state"`
	// Outcome says how the agent's last work ended, and Cause what went wrong.
	Outcome tool.ResponseStatus `json:"outcome,omitempty"`
	Cause   string              `json:"cause,omitempty"`
	// Answer is that of its last completed turn, uncut.
	Answer    string    `json:"answer,omitempty"`
	Usage     Usage     `json:"usage"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// ActiveAt is the time of its latest record.
	ActiveAt time.Time `json:"activeAt,omitzero"`
	// Tombstone is nil unless the agent is closed.
	Tombstone *Tombstone `json:"tombstone,omitempty"`
}

// Tombstone says when and why a child was closed for good.
type Tombstone struct {
	Reason event.CloseReason `json:"reason"`
	Time   time.Time         `json:"time"`
}

// Approval is a tool call that waits for a person.
type Approval struct {
	ID    string             `json:"id"`
	Agent identity.AgentID   `json:"agent"`
	Loop  identity.AgentName `json:"loop"`
	// Tool is the name that its server gives it.
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// Children returns the agents that are not primers.
func (s Session) Children() []Agent {
	children := make([]Agent, 0, s.QuotaUsed)
	for _, agent := range s.Agents {
		if agent.Parent != "" {
			children = append(children, agent)
		}
	}
	return children
}
