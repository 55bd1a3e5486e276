package core

import (
	"fmt"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
)

// Tick fires the timers that are due.
func (b *Batch) Tick() {
	for _, timer := range b.s.Due(b.env.Now) {
		// One timer can end the work that another belongs to.
		if b.s.Armed(timer) {
			b.fire(timer)
		}
	}
	b.settle()
}

func (b *Batch) fire(timer state.Timer) {
	switch a := b.s.Agents[timer.Agent]; timer.Kind {
	case state.DeadlineTimer:
		b.decideEnd(event.ReasonDeadlineExceeded, fmt.Sprintf("the session ran past its deadline of %s; allow more time or give it less to do", b.s.Deadline))
	case state.RequestTimer:
		b.timeOutRequest(b.s.Requests[timer.ID])
	case state.TurnTimer:
		b.timeOut(a, "the remote agent did not answer within its timeout")
	case state.ApprovalTimer:
		b.deny(a.Turn.Step.Calls[timer.ID], "nobody decided in time", "")
	case state.BackoffTimer:
		b.emit(a, event.BackoffEnded{Hustle: timer.ID})
	}
}
