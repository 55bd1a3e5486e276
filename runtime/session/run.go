package session

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	// maxBatch bounds the commands that share a commit.
	maxBatch = 256
	// admitAgain keeps one long call from holding up a session's others.
	admitAgain = time.Second
)

type command struct {
	decide func(*core.Batch)
	// committed, if set, gets the outcome of the commit.
	committed chan<- error
}

// post hands over a command, unless the session has closed.
func (s *Session) post(decide func(*core.Batch)) {
	select {
	case s.inbox <- command{decide: decide}:
	case <-s.done:
	}
}

// do hands over a command and waits for its commit.
func (s *Session) do(ctx context.Context, decide func(*core.Batch)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	committed := make(chan error, 1)
	select {
	case s.inbox <- command{decide, committed}:
		return <-committed
	case <-s.done:
		if s.fault != nil {
			return s.fault
		}
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run is the session's goroutine.
func (s *Session) run() {
	defer s.exit()
	var patience <-chan time.Time
	for s.fault == nil && s.state.End == nil && (len(s.running) > 0 || !s.draining && !s.held && !s.config.CloseWhenQuiet) {
		if pausing := s.draining || s.state.Suspended; !pausing || len(s.running) == 0 {
			patience = nil
		} else if patience == nil {
			patience = time.After(s.config.DrainTimeout)
		}
		select {
		case first := <-s.inbox:
			s.handle(s.gather(first)...)
		case <-s.alarm():
			s.handle(command{decide: (*core.Batch).Tick})
		case <-s.readmission():
			s.handle()
		case <-patience:
			if s.draining {
				return
			}
			s.handle(command{decide: (*core.Batch).Abandon})
		case <-s.effects.Done():
			return
		}
	}
}

func (s *Session) alarm() <-chan time.Time {
	if at := s.state.WakeAt(); !at.IsZero() {
		return time.After(time.Until(at))
	}
	return nil
}

func (s *Session) readmission() <-chan time.Time {
	if s.held {
		return time.After(admitAgain)
	}
	return nil
}

// gather lets the commands that arrived during one commit share the next.
func (s *Session) gather(first command) []command {
	commands := []command{first}
	for len(commands) < maxBatch {
		select {
		case next := <-s.inbox:
			commands = append(commands, next)
		default:
			return commands
		}
	}
	return commands
}

func (s *Session) handle(commands ...command) {
	records, effects, err := s.commit(context.WithoutCancel(s.effects), func(b *core.Batch) error {
		for _, c := range commands {
			c.decide(b)
		}
		return nil
	})
	if err == nil {
		s.act(records, effects)
	}
	for _, c := range commands {
		if c.committed != nil {
			c.committed <- s.fault
		}
	}
}

// commit makes one batch of decisions durable. After a failure the write may or
// may not have landed, so only a replay can be trusted and the session faults.
func (s *Session) commit(ctx context.Context, decide func(*core.Batch) error) (records []event.Record, effects []core.Effect, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if p := recover(); p != nil { // One session's fault must not stop the others.
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		if err != nil {
			s.fault = fmt.Errorf("%w: %w", ErrFaulted, err)
		}
	}()

	wasHeld := s.held
	s.held = false
	b := core.Begin(s.state, s.plan, core.Env{Now: time.Now(), NewID: identity.New, Random: rand.Float64, Draining: s.draining, Admit: sync.OnceValue(s.admit)})
	if err := decide(b); err != nil {
		return nil, nil, err
	}
	if wasHeld && !s.draining {
		b.Readmit()
	}
	if limit := s.config.MaxJournalBytes; limit > 0 && s.log.bytes > limit {
		b.Fail(event.ReasonJournalFull, fmt.Sprintf("the session's journal has outgrown the ceiling of %d bytes; split the work, or have the ceiling raised", limit))
	}
	records, effects = b.Finish()
	return records, effects, s.log.append(ctx, records)
}

func (s *Session) admit() bool {
	s.held = s.config.Admit != nil && !s.config.Admit(s.state.HistoryBytes)
	return !s.held
}

// act follows a commit: it aborts what is no longer wanted and starts what is.
func (s *Session) act(records []event.Record, effects []core.Effect) {
	for _, effect := range effects {
		s.start(effect)
	}
	if len(s.running) > len(s.state.Ops) {
		for op := range s.running {
			if _, wanted := s.state.Ops[op]; !wanted {
				s.land(op)
			}
		}
	}
	if len(records) > 0 {
		s.feed.commits.notify()
		s.config.Observer(Update{Records: records, InFlight: len(s.running), Held: s.held})
	}
}

func (s *Session) exit() {
	s.abort()
	released := map[identity.AgentName]bool{}
	for _, a := range s.state.Started {
		if definition := s.plan.Loops[a.Start.Loop]; definition != nil && !released[a.Start.Loop] {
			released[a.Start.Loop] = true
			for _, set := range definition.ToolSets() {
				if releaser, ok := set.(tool.Releaser); ok {
					releaser.Release(s.config.ID)
				}
			}
		}
	}
	s.config.Observer(Update{Held: s.held, Closed: true, Err: s.fault})
	close(s.done)
}
