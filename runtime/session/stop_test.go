package session_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestStopAbortsASubtreeAndLeavesItReusable(t *testing.T) {
	tell(t, func(s *story) {
		work := scripted.NewGate()
		s.hierarchy(once(scripted.Start("middle", "x", background)),
			once(scripted.Start("worker", "x"), scripted.Start("worker", "x", background)), work.Then(done))
		s.start(interactive)
		id := s.agent("middle").ID

		assert.Equal(s, tool.DelegateResult{AgentID: id, PreviousState: tool.AgentWorking, State: tool.AgentIdle}, s.act("lead", stopping(id)))
		status := s.settle()
		assert.Equal(s, view.Idle, status.Phase)
		assert.Equal(s, 2, work.Aborted())
		assert.Equal(s, 1, s.calls("middle"), "a hand-back within the subtree wakes no one")
		for _, child := range status.Children() {
			assert.Equal(s, tool.AgentIdle, child.State)
			assert.Equal(s, tool.ResponseInterrupted, child.Outcome)
		}
		require.Len(s, s.handBacks("lead"), 1)
		assert.Equal(s, "interrupted", s.handBacks("lead")[0].ResponseStatus)

		assert.Equal(s, "done", s.act("lead", sending(id, "again")).Response)
		assert.Equal(s, "interrupted", s.outcomes("middle")[0].ResponseStatus)
		assert.Len(s, s.handBacks("middle"), 1)
		assert.Equal(s, tool.AgentIdle, s.act("lead", stopping(id)).PreviousState, "an idle child can be stopped")
	})
}

func TestStopResolvesTheMessagesThatStillWait(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "x", background)), hangs)
		s.start()
		id := s.agent("worker").ID
		s.act("lead", detached(sending(id, "more")))
		s.act("lead", stopping(id))

		assert.Equal(s, view.Succeeded, s.settle().Phase)
		assert.Len(s, s.handBacks("lead"), 2)
		assert.Equal(s, 1, s.calls("worker"))
	})
}

func TestAHangingToolHoldsUpNeitherStopNorClose(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, scripted.Does(use("hang", "")), s.tool("hang", tool.Policy{}, s.deaf).option)
		began := s.start(interactive).StartedAt
		id := s.act("lead", detached(starting("worker"))).AgentID
		s.settle()

		assert.Equal(s, tool.AgentIdle, s.act("lead", stopping(id)).State)
		s.act("lead", detached(sending(id, "again")))
		s.settle()
		assert.Contains(s, s.last("worker").Results()[0].Text, "outcome is unknown")
		assert.Zero(s, time.Since(began))

		s.session.Close(s.Context())
		assert.Equal(s, session.DefaultDrainTimeout, time.Since(began))
	})
}

func TestClosingMakesTombstonesOfASubtree(t *testing.T) {
	tell(t, func(s *story) {
		s.hierarchy(once(scripted.Start("middle", "x", background)), once(scripted.Start("worker", "x", background)), hangs)
		s.start(interactive)
		s.pass(time.Minute)
		id := s.agent("middle").ID
		assert.Equal(s, tool.AgentUnavailable, s.act("lead", closing(id)).State)
		s.settle()
		s.restart()

		now := time.Now().UTC()
		assert.Equal(s, &view.Tombstone{Reason: "ClosedByParent", Time: now}, s.agent("middle").Tombstone)
		assert.Equal(s, &view.Tombstone{Reason: "AncestorClosed", Time: now}, s.agent("worker").Tombstone)
		assert.Equal(s, "interrupted", s.handBacks("lead")[0].ResponseStatus)
		assert.Len(s, events[event.HandBackDiscarded](s), 1)

		assert.Equal(s, tool.AgentUnavailable, s.act("lead", listing(id)).Agents[0].State)
		assert.Equal(s, tool.DelegateClosed, s.refusal("lead", sending(id, "x")).Kind)
		assert.Equal(s, tool.DelegateClosed, s.refusal("middle", starting("worker")).Kind)
		assert.Equal(s, 2, s.settle().QuotaUsed)
		assert.NotEqual(s, id, s.act("lead", detached(starting("middle"))).AgentID)
	})
}

func TestAnOperatorsCloseAnswersTheWaitingParent(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "x")), hangs)
		s.start()

		assert.Equal(s, view.Succeeded, s.steer(control.CloseAgent{ID: s.agent("worker").ID}).Phase)
		assert.Equal(s, event.ClosedByOperator, s.agent("worker").Tombstone.Reason)
		got := s.outcomes("lead")[0]
		assert.Equal(s, "interrupted", got.ResponseStatus)
		assert.Equal(s, "unavailable", got.State)
		assert.True(s, got.Flagged)
	})
}

func TestAnEndedSessionLeavesNothingRunning(t *testing.T) {
	for phase, end := range map[view.Phase]func(*story) view.Session{
		view.Cancelled: func(s *story) view.Session { return s.steer(control.Cancel{}) },
		view.Failed:    func(s *story) view.Session { return s.pass(time.Minute) },
	} {
		t.Run(string(phase), func(t *testing.T) {
			tell(t, func(s *story) {
				work := scripted.NewGate()
				s.hierarchy(replies(scripted.Does(scripted.Start("middle", "x", background)), takes(time.Minute, fails(inference.Rejected, "oops"))),
					once(times(2, scripted.Start("worker", "x"))...), work.Then(done))
				s.start()

				status := end(s)
				assert.Equal(s, phase, status.Phase)
				assert.Zero(s, status.InFlight)
				assert.Equal(s, 2, work.Aborted())
				require.Len(s, status.Children(), 3)
				for _, child := range status.Children() {
					assert.Equal(s, event.ClosedSessionEnded, child.Tombstone.Reason)
				}
				assert.Equal(s, status, s.pass(time.Hour))
			})
		})
	}
}
