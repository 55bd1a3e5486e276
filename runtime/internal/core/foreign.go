package core

import (
	"errors"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

const deliveryUnknown = "the message may or may not have reached the remote agent, and was not sent again"

func (b *Batch) callForeign(a *state.Agent) {
	b.begin(b.emit(a, event.ForeignCalled{}), a, CallForeign{
		Remote:   b.loop(a).Remote().Agent,
		Message:  foreign.Message{ID: fmt.Sprintf("%s.%d", a.ID, a.Turn.ID), Text: a.History.Last().Text, Task: a.Remote},
		Accepted: a.Turn.Accepted,
	})
}

// ForeignAccepted takes the proof that a CallForeign was delivered.
func (b *Batch) ForeignAccepted(id int64, agent identity.AgentID, task foreign.Task) {
	a := b.s.Agents[agent]
	if _, wanted := b.s.Ops[id]; wanted {
		b.emit(a, event.ForeignAccepted{Task: validTask(task)})
	} else if a.Turn == nil || a.Turn.ID > id {
		b.cancelForeign(a, &task) // Its turn was stopped before the task was known.
	}
	b.settle()
}

// ForeignReturned takes the result of a CallForeign.
func (b *Batch) ForeignReturned(id int64, answer foreign.Answer, err error) {
	switch op, wanted := b.s.Ops[id]; {
	case !wanted:
	case err == nil:
		b.foreignReplied(op.Agent, answer)
	case op.Agent.Parent == nil && errors.Is(err, foreign.ErrContextGone):
		// A primer cannot become a tombstone, so its next message opens a new context.
		b.foreignReplied(op.Agent, foreign.Answer{Text: brief(err.Error()), Failed: true})
	default:
		b.foreignFailed(op.Agent, err)
	}
	b.settle()
}

func (b *Batch) foreignReplied(a *state.Agent, answer foreign.Answer) {
	reply := text.Valid(answer.Text)
	b.emit(a, event.ForeignReplied{Text: reply, Next: validTask(answer.Next)})
	if answer.Failed {
		b.failTurn(a, event.ReasonRemoteError, fmt.Sprintf("remote agent %s failed: %s", a.Start.Loop, reply))
	} else {
		b.judgeAnswer(a, reply)
	}
}

func (b *Batch) foreignFailed(a *state.Agent, err error) {
	gone, accepted := errors.Is(err, foreign.ErrContextGone), a.Turn.Accepted
	switch {
	case !gone && accepted == nil && !errors.Is(err, foreign.ErrNotDelivered):
		b.failTurn(a, event.ReasonDeliveryUnknown, fmt.Sprintf("%s: %v", deliveryUnknown, err))
	case b.retry(a, nil, err, !gone, 0):
	default:
		b.failTurn(a, event.ReasonRemoteError, fmt.Sprintf("remote agent %s failed%s: %v", a.Start.Loop, afterAttempts(a.Turn.Attempts), err))
		if gone {
			b.close(a, event.ClosedRuntimeUnavailable)
		} else {
			b.cancelForeign(a, accepted)
		}
	}
}

func (b *Batch) cancelForeign(a *state.Agent, task *foreign.Task) {
	// A changed definition may lead to another remote, which must not get this task's id.
	if task != nil && task.ID != "" && !b.changed(a) {
		b.begin(0, a, CancelForeign{Remote: b.loop(a).Remote().Agent, Task: *task})
	}
}

func validTask(task foreign.Task) foreign.Task {
	return foreign.Task{ContextID: text.Valid(task.ContextID), ID: text.Valid(task.ID)}
}
