package state

import (
	"cmp"
	"errors"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Turn takes an input to an answer.
type Turn struct {
	ID int64
	// Attempts is for the turn's next effect: listing tools, calling the model, or
	// calling the foreign agent.
	Attempts Attempts
	Steps    int
	Repairs  int
	// Step is nil unless a tool call lacks its result.
	Step *Step
	// MayFold reports that a step's results are in and the next call is not out.
	MayFold bool
	// Overflowed reports that the provider found the history too long, and
	// Squeezed that a blocking compaction was tried for the next call.
	Overflowed, Squeezed bool
	// Accepted is the remote task of a foreign turn, once its delivery is proven.
	Accepted *foreign.Task
}

func (s *Session) startTurn(a *Agent, e event.TurnStarted) error {
	if a.Turn != nil || a.Tombstone != nil || len(e.Inputs) == 0 {
		return errors.New("the agent is busy or closed, or the turn has no input")
	}
	delivery := tool.DeliveryQueued
	if a.Start.Foreign {
		delivery = tool.DeliveryPending
	}
	if err := s.take(a, e.Inputs, delivery); err != nil {
		return err
	}
	a.Turn = &Turn{ID: s.Sequence}
	s.work++
	s.setTimer(Timer{Kind: TurnTimer, Agent: a.ID}, e.Timeout)
	return nil
}

func (s *Session) attemptTurn(a *Agent) error {
	if a.Turn.Step != nil {
		return errors.New("a tool call still lacks its result")
	}
	a.Turn.MayFold = false
	return s.attempt(&a.Turn.Attempts, Op{Agent: a})
}

func (s *Session) callModel(a *Agent) error {
	if a.Setup == nil {
		return errors.New("the agent is not prepared")
	}
	s.charge(a, view.Usage{ModelCalls: 1})
	return s.attemptTurn(a)
}

func (s *Session) addReply(a *Agent, e event.ModelReplied) error {
	t := a.Turn
	if t.Attempts.Op == 0 || a.Setup == nil || e.Message.Role != inference.RoleAssistant {
		return errors.New("no model call waits for this reply")
	}
	e.Message.Rebased = a.History.CompactedAt > t.Attempts.Op
	a.History.add(e.Message)
	if !e.Estimated && !e.Message.Rebased {
		a.History.measure(e.Usage)
	}
	s.charge(a, view.Usage{ToolCalls: int64(len(e.Message.ToolCalls)), Usage: e.Usage})
	s.succeed(&t.Attempts)
	t.Steps++
	t.Overflowed, t.Squeezed = false, false
	t.Step = s.newStep(a, e.Message.ToolCalls)
	return nil
}

func (s *Session) rejectOutput(a *Agent, e event.OutputRejected) error {
	if a.Turn.Step != nil {
		return errors.New("a tool call still lacks its result")
	}
	a.Turn.Repairs++
	a.History.add(inference.Message{Role: inference.RoleUser, Text: e.Feedback})
	return nil
}

func (s *Session) endTurn(a *Agent, e event.TurnEnded) error {
	t := a.Turn
	if t.Step != nil || e.Reason == "" {
		return errors.New("a tool call still lacks its result, or the turn ends for no reason")
	}
	if a.DeliveryInDoubt() {
		a.markDelivery(tool.DeliveryUnknown)
		a.Remote.ID = ""
	}
	delete(s.Ops, t.Attempts.Op)
	delete(s.timers, Timer{Kind: BackoffTimer, Agent: a.ID})
	delete(s.timers, Timer{Kind: TurnTimer, Agent: a.ID})
	a.Turn, a.Last = nil, e
	s.work--

	completed := e.Reason == event.ReasonCompleted
	if completed {
		a.Answer = cmp.Or(e.Answer, a.History.Last().Text)
	}
	if a.Parent == nil && e.Reason != event.ReasonInterrupted {
		s.LastTurn = e
		if completed {
			s.output = a.Answer
		}
	}
	return nil
}

func (s *Session) acceptForeign(a *Agent, e event.ForeignAccepted) error {
	if !a.Start.Foreign || a.Turn.Attempts.Op == 0 {
		return errors.New("nothing was sent to a foreign agent")
	}
	a.Turn.Accepted = &e.Task
	a.Remote = foreign.Task{ContextID: e.Task.ContextID}
	a.markDelivery(tool.DeliveryQueued)
	return nil
}

func (s *Session) addForeignReply(a *Agent, e event.ForeignReplied) error {
	if err := s.acceptForeign(a, event.ForeignAccepted{}); err != nil {
		return err
	}
	a.Remote = e.Next
	a.History.add(inference.Message{Role: inference.RoleAssistant, Text: e.Text})
	s.succeed(&a.Turn.Attempts)
	return nil
}

// DeliveryInDoubt reports that a message is on its way to a foreign agent, which
// has not accepted it yet.
func (a *Agent) DeliveryInDoubt() bool {
	return a.Start.Foreign && a.Turn != nil && a.Turn.Attempts.Op != 0 && a.Turn.Accepted == nil
}

func (a *Agent) markDelivery(status tool.DeliveryStatus) {
	for _, r := range a.Requests {
		if r.Taken {
			r.Delivery = status
		}
	}
}
