package state

import (
	"errors"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Apply folds in the next record. A gap or a contradiction is a
// journal.ErrCorrupt, after which the Session must be dropped.
func (s *Session) Apply(r event.Record) error {
	if r.Sequence != s.Sequence+1 {
		return fmt.Errorf("%w: record %d follows record %d", journal.ErrCorrupt, r.Sequence, s.Sequence)
	}
	s.Sequence, s.now = r.Sequence, r.Time
	if err := s.apply(r); err != nil {
		return fmt.Errorf("%w: record %d (%s): %w", journal.ErrCorrupt, r.Sequence, r.Kind(), err)
	}
	return nil
}

func (s *Session) apply(r event.Record) error {
	if _, starts := r.Event.(event.SessionStarted); starts != (r.Sequence == 1) || s.End != nil {
		return errors.New("it lies outside the session's start and end")
	}
	switch e := r.Event.(type) {
	case event.SessionStarted:
		s.Start, s.startedAt = e, s.now
	case event.InteractiveSet:
		s.Interactive = e.Interactive
	case event.SuspendSet:
		s.setSuspended(e)
	case event.DeadlineSet:
		s.setDeadline(e)
	case event.SessionEnded:
		return s.end(e)
	case event.LoopStarted:
		return s.startLoop(r.Agent, e)
	default:
		a := s.Agents[r.Agent]
		if a == nil {
			return fmt.Errorf("agent %q is unknown", r.Agent)
		}
		a.activeAt = s.now
		before := a.History.memory()
		err := s.applyToAgent(a, e)
		s.HistoryBytes += a.History.memory() - before
		return err
	}
	return nil
}

func (s *Session) end(e event.SessionEnded) error {
	if !s.AtRest() || len(s.Ops) > 0 {
		return errors.New("the session still has work")
	}
	s.End = &e
	clear(s.timers)
	return nil
}

func (s *Session) applyToAgent(a *Agent, e event.Event) error {
	switch e := e.(type) {
	case event.AgentClosed:
		return s.closeAgent(a, e)
	case event.InputQueued:
		return s.queueInput(a, e)
	case event.InputsFolded:
		return s.take(a, e.Inputs, tool.DeliveryInjected)
	case event.RequestDetached:
		return s.detach(a, e)
	case event.RequestResolved:
		return s.resolve(a, e)
	case event.HandBackDiscarded:
		s.dequeue(a, 1, func(input *Input) bool { return input.HandBack != 0 && input.HandBack == e.Request })
	case event.DelegationRefused:
		s.refusals[e.Refusal.Kind]++
	case event.TurnStarted:
		return s.startTurn(a, e)
	case event.AttemptFailed:
		return s.failAttempt(a, e)
	case event.AttemptLost:
		return s.loseAttempt(s.attempts(a, e.Hustle))
	case event.BackoffEnded:
		return s.endBackoff(a, e)
	case event.HustleCalled:
		return s.callHustle(s.hustle(a, e.Hustle))
	case event.HustleEnded:
		return s.endHustle(s.hustle(a, e.Hustle), e)
	case event.Compacted:
		return s.compact(a, e)
	default:
		if a.Turn == nil {
			return errors.New("the agent has no open turn")
		}
		return s.applyToTurn(a, e)
	}
	return nil
}

func (s *Session) applyToTurn(a *Agent, e event.Event) error {
	switch e := e.(type) {
	case event.ToolsRequested, event.ForeignCalled:
		return s.attemptTurn(a)
	case event.AgentPrepared:
		return s.prepare(a, e)
	case event.ModelCalled:
		return s.callModel(a)
	case event.ModelReplied:
		return s.addReply(a, e)
	case event.OutputRejected:
		return s.rejectOutput(a, e)
	case event.ToolCalled:
		return s.callTool(a.openCall(e.Call))
	case event.ToolLost:
		return s.land(a.openCall(e.Call))
	case event.ToolReturned:
		return s.returnTool(a.openCall(e.Call), e)
	case event.ApprovalRequested:
		return s.requestApproval(a.openCall(e.Call), e)
	case event.ApprovalDecided:
		return s.decideApproval(a.openCall(e.Call), e)
	case event.HustleQueued:
		return s.queueHustle(a, e)
	case event.ForeignAccepted:
		return s.acceptForeign(a, e)
	case event.ForeignReplied:
		return s.addForeignReply(a, e)
	case event.TurnEnded:
		return s.endTurn(a, e)
	default:
		return errors.New("it is of no known kind")
	}
}
