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
	Sequence int64
	// Revision is that of the rig which started the session.
	Revision string
	Phase    Phase
	// Reason and Message say how the session ended or, while it is idle, how the
	// last turn of a primer did.
	Reason    event.Reason
	Message   string
	StartedAt time.Time
	EndedAt   time.Time
	// WakeAt is when the earliest timer is due, or zero.
	WakeAt time.Time
	// InFlight counts the calls that were sent and have no result yet.
	InFlight int

	// Output is the latest answer of a primer, uncut.
	Output       string
	Limits       event.Limits
	QuotaUsed    int
	DepthReached int
	Usage        Usage
	Refusals     map[tool.DelegateErrorKind]int64
	// Agents holds primers, children and tombstones, in the order of starting.
	Agents []Agent
	// Approvals holds those that are pending, oldest first.
	Approvals        []Approval
	AcceptedMessages []string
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
	ModelCalls int64
	// ToolCalls counts the calls that models asked for, delegation included.
	ToolCalls int64
	inference.Usage
}

// Agent is a primer, a child or a tombstone.
type Agent struct {
	ID identity.AgentID
	// Parent is empty for a primer.
	Parent  identity.AgentID
	Name    string
	Loop    identity.AgentName
	Depth   int
	Mode    string
	Runtime tool.DelegateRuntime
	State   tool.AgentState
	// Outcome says how the agent's last work ended, and Cause what went wrong.
	Outcome tool.ResponseStatus
	Cause   string
	// Answer is that of its last completed turn, uncut.
	Answer    string
	Usage     Usage
	StartedAt time.Time
	// ActiveAt is the time of its latest record.
	ActiveAt time.Time
	// Tombstone is nil unless the agent is closed.
	Tombstone *Tombstone
}

// Tombstone says when and why a child was closed for good.
type Tombstone struct {
	Reason event.CloseReason
	Time   time.Time
}

// Approval is a tool call that waits for a person.
type Approval struct {
	ID    string
	Agent identity.AgentID
	Loop  identity.AgentName
	// Tool is the name that its server gives it.
	Tool      string
	Arguments string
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
