// Package state folds a journal into what is known about a session. Apply is
// the only thing that changes a Session, in live work and in restore alike;
// everyone else reads the fields.
package state

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Session is the fold of the records up to Sequence.
type Session struct {
	Sequence    int64
	Start       event.SessionStarted
	End         *event.SessionEnded
	Interactive bool
	Suspended   bool
	Deadline    time.Duration

	Agents map[identity.AgentID]*Agent
	// Started holds the agents in the order of starting, so parents come first.
	Started  []*Agent
	Primers  map[identity.AgentName]*Agent
	Requests map[int64]*Request
	// Ops holds the effects in flight, by the sequence of the record that began each.
	Ops   map[int64]Op
	Lanes map[hustle.Lane][]*Hustle
	// Pending holds the calls that wait for a person, by the id of their approval.
	Pending map[string]*Call

	// Approvals and Messages latch every id that was ever given out or accepted.
	Approvals map[string]bool
	Messages  map[string]bool
	// accepted is the ids of Messages, oldest first.
	accepted []string

	// HistoryBytes is about how much memory the agents' histories take.
	HistoryBytes int64

	QuotaUsed int
	Usage     view.Usage
	ToolUses  map[event.ToolOrigin]int
	// LastTurn is the latest turn of a primer that completed or failed.
	LastTurn event.TurnEnded

	output       string
	depthReached int
	refusals     map[tool.DelegateErrorKind]int64
	// work counts open turns and queued inputs.
	work int

	now, startedAt, suspendedAt time.Time
	paused                      time.Duration
	timers                      map[Timer]time.Duration
}

// New returns the fold of no records.
func New() *Session {
	return &Session{
		Agents:    map[identity.AgentID]*Agent{},
		Primers:   map[identity.AgentName]*Agent{},
		Requests:  map[int64]*Request{},
		Ops:       map[int64]Op{},
		Lanes:     map[hustle.Lane][]*Hustle{},
		Pending:   map[string]*Call{},
		Approvals: map[string]bool{},
		Messages:  map[string]bool{},
		ToolUses:  map[event.ToolOrigin]int{},
		refusals:  map[tool.DelegateErrorKind]int64{},
		timers:    map[Timer]time.Duration{},
	}
}

// AtRest reports that no turn runs and no input or answer is outstanding anywhere.
func (s *Session) AtRest() bool { return s.work == 0 && len(s.Requests) == 0 }

// Op is an effect in flight. It belongs to a tool call, to a hustle, or else to
// the agent's turn.
type Op struct {
	Agent  *Agent
	Call   *Call
	Hustle *Hustle
}

// Attempts tracks an effect that is tried again after a passing failure.
type Attempts struct {
	// Op is the attempt in flight, or zero.
	Op         int64
	Failures   int
	BackingOff bool
}

// Busy reports that an attempt is in flight or the next may not begin yet.
func (a Attempts) Busy() bool { return a.Op != 0 || a.BackingOff }
