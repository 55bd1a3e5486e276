// Package core makes every decision of a session, with no I/O, clock or
// goroutine of its own. A command becomes records and effects; the shell commits
// the records, only then starts the effects, and brings their results back as
// further commands.
package core

import (
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Env is all that a decision takes from outside.
type Env struct {
	Now time.Time
	// NewID returns a fresh id that sorts after the earlier ones.
	NewID func() string
	// Random returns a number in [0, 1).
	Random func() float64
	// Draining lets no new effect begin. A restore begins those that were held.
	Draining bool
	// Admit, if set, is asked whenever an effect is about to begin, and holds it
	// by saying no. It gives one answer throughout a Batch.
	Admit func() bool
}

// Batch gathers the records and effects of one commit. Its exported methods are
// the commands. Each record is applied to the state at once, so a state whose
// Batch was not committed must be dropped.
type Batch struct {
	s    *state.Session
	plan *Plan
	env  Env

	records []event.Record
	effects []Effect
	// awake holds the agents that may be able to move.
	awake []*state.Agent
	// verdict is an end of the session that is decided but not yet carried out.
	verdict *event.SessionEnded
}

// Begin opens a Batch.
func Begin(s *state.Session, plan *Plan, env Env) *Batch {
	env.Now = env.Now.UTC().Round(0) // As it will read back from the journal.
	return &Batch{s: s, plan: plan, env: env}
}

// Finish returns what to commit, and what to start afterwards. Whatever is in
// flight but no longer among the state's Ops is then to be aborted.
func (b *Batch) Finish() ([]event.Record, []Effect) {
	return b.records, slices.DeleteFunc(b.effects, func(e Effect) bool {
		_, wanted := b.s.Ops[e.Op]
		return e.Op != 0 && !wanted
	})
}

// emit records an event about an agent, or about the session if a is nil, and
// returns its sequence.
func (b *Batch) emit(a *state.Agent, e event.Event) int64 {
	r := event.Record{Event: e}
	if a != nil {
		r.Agent = a.ID
		b.wake(a)
	}
	return b.record(r)
}

func (b *Batch) record(r event.Record) int64 {
	r.Sequence, r.Time = b.s.Sequence+1, b.env.Now
	if err := b.s.Apply(r); err != nil {
		panic(err) // A fault of the core's own, which must not reach the journal.
	}
	b.records = append(b.records, r)
	return r.Sequence
}

func (b *Batch) wake(a *state.Agent) {
	if len(b.awake) == 0 || b.awake[len(b.awake)-1] != a {
		b.awake = append(b.awake, a)
	}
}

func (b *Batch) wakeAll() { b.awake = append(b.awake, b.s.Started...) }

// Readmit begins the effects that an earlier Batch's Admit held.
func (b *Batch) Readmit() {
	b.wakeAll()
	b.settle()
}

// settle ends every command: it moves agents until each waits for something.
func (b *Batch) settle() {
	for b.s.End == nil {
		switch {
		case b.verdict != nil:
			b.end(*b.verdict)
		case len(b.awake) > 0:
			a := b.awake[0]
			b.awake = b.awake[1:]
			b.advance(a)
		case b.s.AtRest() && !b.s.Interactive:
			b.conclude()
		case !b.callHustle():
			return
		}
	}
}

// advance makes an agent's next move, if it has one. A move is a record, which
// wakes the agent for the move after it.
func (b *Batch) advance(a *state.Agent) {
	switch t := a.Turn; {
	case a.Tombstone != nil:
	case t == nil:
		b.takeNextInput(a)
	case t.Step != nil:
		b.runTools(t.Step)
	case t.Attempts.Busy() || b.held():
	case a.Start.Foreign:
		b.callForeign(a)
	case a.Setup == nil:
		b.prepare(a)
	default:
		b.callModel(a)
	}
}

// held reports that no effect may begin.
func (b *Batch) held() bool {
	return b.s.Suspended || b.env.Draining || b.env.Admit != nil && !b.env.Admit()
}

func (b *Batch) loop(a *state.Agent) *loop.Definition { return b.plan.Loops[a.Start.Loop] }

// brief bounds text from outside that is kept only to explain something.
func brief(s string) string { return text.HeadAndTail(text.Valid(s), 2048) }
