package core

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

var errEnded = errors.New("the session has ended")

// Steer applies controls, all before anything moves. Those that it cannot apply
// are reported together, as control.ErrRejected.
func (b *Batch) Steer(controls ...control.Control) error {
	var rejected []error
	for _, c := range controls {
		if err := b.steer(c); err != nil {
			rejected = append(rejected, fmt.Errorf("%s was %w: %w", describe(c), control.ErrRejected, err))
		}
	}
	// A restore may find timers overdue, and must not begin calls that they end.
	b.Tick()
	return errors.Join(rejected...)
}

func (b *Batch) steer(c control.Control) error {
	switch c := c.(type) {
	case control.Message:
		return b.deliver(c)
	case control.Decision:
		return b.decide(c)
	case control.CloseAgent:
		return b.closeByOperator(c)
	case control.Cancel:
		b.decideEnd(event.ReasonCancelled, "the session was cancelled")
	case control.Interactive:
		b.set(b.s.Interactive != bool(c), event.InteractiveSet{Interactive: bool(c)})
	case control.Deadline:
		b.set(b.s.Deadline != time.Duration(c), event.DeadlineSet{After: time.Duration(c)})
	case control.Suspend:
		if b.set(b.s.Suspended != bool(c), event.SuspendSet{Suspended: bool(c)}) {
			b.wakeAll()
		}
	default:
		return errors.New("it is not one of the values of package control")
	}
	return nil
}

func (b *Batch) set(differs bool, change event.Event) bool {
	if !differs || b.s.End != nil {
		return false
	}
	b.emit(nil, change)
	return true
}

func describe(c control.Control) string {
	switch c := c.(type) {
	case control.Message:
		return fmt.Sprintf("message %.64q", c.ID)
	case control.Decision:
		return fmt.Sprintf("the decision on %.64q", c.ID)
	case control.CloseAgent:
		return fmt.Sprintf("the closing of %.64q", c.ID)
	default:
		return fmt.Sprintf("%T", c)
	}
}

func (b *Batch) deliver(m control.Message) error {
	id, name := text.Valid(m.ID), cmp.Or(m.Primer, b.s.Start.ActivePrimer)
	switch _, isPrimer := b.s.Start.Primers[name]; {
	case b.s.Messages[id]:
		return nil
	case b.s.End != nil:
		return errEnded
	case !isPrimer:
		return fmt.Errorf("%.64q is not a primer of this session", name)
	case text.Blank(m.Text):
		return errors.New("its text is blank")
	}
	primer := b.s.Primers[name]
	if primer == nil {
		primer = b.startLoop(event.LoopStarted{Loop: name})
	}
	if m.Interrupt {
		b.interrupt(primer, "a message interrupted the work")
	}
	b.emit(primer, event.InputQueued{Text: text.Valid(m.Text), MessageID: id})
	return nil
}

func (b *Batch) closeByOperator(c control.CloseAgent) error {
	switch a := b.s.Agents[c.ID]; {
	case a == nil || a.Parent == nil:
		return errors.New("the session has no child of that id")
	case a.Tombstone != nil:
	case b.s.End != nil:
		return errEnded
	default:
		b.close(a, event.ClosedByOperator)
	}
	return nil
}
