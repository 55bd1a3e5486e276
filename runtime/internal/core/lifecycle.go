package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Launch describes a new session.
type Launch struct {
	// Input may be blank if messages will follow.
	Input string
	// Primer is empty for the rig's active one.
	Primer identity.AgentName
	// Limits can only tighten the rig's.
	Limits event.Limits
}

// Start writes the first records. Steer must follow it in the same Batch, so
// that the session's controls are in force before anything moves.
func (b *Batch) Start(launch Launch) error {
	primer := cmp.Or(launch.Primer, b.plan.ActivePrimer)
	if !slices.Contains(b.plan.Primers, primer) {
		return fmt.Errorf("%q is not a primer; use one of %q", primer, b.plan.Primers)
	}
	if l := launch.Limits; min(int64(l.Depth), int64(l.Quota), l.ModelCalls, l.Tokens) < 0 {
		return errors.New("a limit is negative; use a positive number, or 0 for the rig's")
	}
	primers := make(map[identity.AgentName]string, len(b.plan.Primers))
	for _, name := range b.plan.Primers {
		primers[name] = b.plan.Loops[name].PolicyRevision()
	}
	b.emit(nil, event.SessionStarted{
		Revision:     b.plan.Revision,
		Source:       text.Valid(b.plan.Source),
		Limits:       b.plan.Limits.Tighten(launch.Limits),
		Primers:      primers,
		ActivePrimer: primer,
	})
	if text.Blank(launch.Input) {
		return nil
	}
	return b.deliver(control.Message{Text: launch.Input})
}

func (b *Batch) startLoop(started event.LoopStarted) *state.Agent {
	definition := b.plan.Loops[started.Loop]
	started.Name = cmp.Or(started.Name, string(started.Loop))
	started.Revision, started.Foreign = definition.PolicyRevision(), definition.Foreign()
	id := identity.AgentID(b.env.NewID())
	b.record(event.Record{Agent: id, Event: started})
	return b.s.Agents[id]
}

// Fail ends the session for a reason that only the shell can see.
func (b *Batch) Fail(reason event.Reason, message string) {
	b.decideEnd(reason, message)
	b.settle()
}

// decideEnd lets the move in hand finish first. The first verdict stands.
func (b *Batch) decideEnd(reason event.Reason, message string) {
	if b.verdict == nil {
		b.verdict = &event.SessionEnded{Reason: reason, Message: message}
	}
}

// conclude ends a session that has come to rest, as its last turn ended.
func (b *Batch) conclude() {
	if last := b.s.LastTurn; last.Reason != "" {
		b.decideEnd(last.Reason, last.Cause)
	} else {
		b.decideEnd(event.ReasonEmptyOutput, "the session had no input; give it one, or make it interactive and send a message")
	}
}

func (b *Batch) end(verdict event.SessionEnded) {
	for _, a := range b.s.Started {
		if a.Parent != nil && a.State() == tool.AgentWorking {
			b.close(a, event.ClosedSessionEnded)
		}
	}
	for _, a := range b.s.Started {
		if a.Parent == nil {
			b.interrupt(a, "the session ended")
		}
		if a.Tombstone == nil {
			b.cancelForeign(a, &a.Remote) // No more input will come for a task that waits.
		}
	}
	b.emit(nil, verdict)
}
