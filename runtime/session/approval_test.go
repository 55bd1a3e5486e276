package session_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

var gated = tool.Policy{Approval: tool.ApprovalAlways}

func approve(a view.Approval) control.Decision {
	return control.Decision{ID: a.ID, Approve: true, By: "alice"}
}

func TestAGrandchildsGatedCallWaitsThroughRestartsAndRunsOnce(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", gated, nil)
		s.hierarchy(once(scripted.Start("middle", "x")), once(scripted.Start("worker", "x")), once(use("patch", "a"), use("patch", "a")), patch.option)
		status := s.start()
		assert.Equal(s, view.AwaitingApproval, status.Phase)
		require.Len(s, status.Approvals, 2)
		first, second := status.Approvals[0], status.Approvals[1]
		assert.Equal(s, view.Approval{ID: first.ID, Agent: s.agent("worker").ID, Loop: "worker", Tool: "patch", Arguments: `{"text":"a"}`}, first)

		s.pass(30 * 24 * time.Hour)
		assert.Equal(s, status, s.restart(), "waiting costs no record")
		assert.Empty(s, patch.ran())

		s.steer(approve(first))
		assert.Equal(s, []view.Approval{second}, s.restart(approve(first)).Approvals)
		assert.Len(s, patch.ran(), 1)

		assert.Equal(s, view.Succeeded, s.steer(control.Decision{ID: second.ID, Reason: "once is enough"}, approve(second)).Phase)
		assert.Len(s, patch.ran(), 1)
		denial := s.last("worker").Results()[1]
		assert.Contains(s, denial.Text, "once is enough")
		assert.True(s, denial.IsError)
		assert.Equal(s, "alice", events[event.ApprovalDecided](s)[0].By)
	})
}

func TestAnApprovedCallInFlightIsNotSentAgain(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", gated, heldBy(scripted.NewGate()))
		s.loop("lead", once(use("patch", "")), patch.option)
		decision := approve(s.start().Approvals[0])
		s.steer(decision)

		assert.Equal(s, view.Succeeded, s.restart(decision).Phase)
		assert.Len(s, patch.ran(), 1)
		assert.Contains(s, s.last("lead").Results()[0].Text, "outcome is unknown")
	})
}

func TestOthersWorkOnWhileACallWaits(t *testing.T) {
	tell(t, func(s *story) {
		patch, read := s.tool("patch", gated, nil), s.tool("read", tool.Policy{}, nil)
		s.loop("lead", once(use("patch", ""), use("read", ""), scripted.Start("worker", "x")),
			patch.option, read.option, loop.WithDelegates("worker"), loop.WithLimits(loop.Limits{ParallelToolCalls: 1}))
		s.loop("worker", done)

		assert.Equal(s, view.AwaitingApproval, s.start().Phase)
		assert.Len(s, read.ran(), 1)
		assert.Equal(s, "done", s.agent("worker").Answer)
	})
}

func TestAnApprovalThatTimesOutIsADenial(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", tool.Policy{Approval: tool.ApprovalAlways, ApprovalTimeout: time.Hour}, nil)
		s.loop("lead", once(use("patch", "")), patch.option)
		pending := s.start(interactive).Approvals[0]
		s.pass(time.Hour - 1)
		assert.Equal(s, view.AwaitingApproval, s.restart().Phase)

		assert.Equal(s, view.Idle, s.pass(1).Phase)
		s.steer(approve(pending))
		assert.Empty(s, patch.ran())
		assert.Contains(s, s.last("lead").Results()[0].Text, "denied")
	})
}

func TestAWithdrawnApprovalReleasesNoLaterCall(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", gated, nil)
		s.loop("lead", scripted.Does(use("patch", "")), patch.option)
		stale := s.start().Approvals[0]
		s.steer(control.Message{Text: "try again", Interrupt: true})

		pending := s.steer(approve(stale)).Approvals
		require.Len(s, pending, 1)
		assert.NotEqual(s, stale.ID, pending[0].ID)
		assert.Empty(s, s.steer(approve(pending[0]), control.Cancel{}).Approvals)
		assert.Empty(s, patch.ran())
	})
}

func TestNobodyIsAskedAboutACallThatCannotRun(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", tool.Policy{Approval: tool.ApprovalAlways, MaxCalls: 1}, nil)
		s.loop("lead", once(use("patch", "a"), scripted.Call("patch", `{"text": 7}`), use("patch", "b")), patch.option)
		pending := s.start().Approvals
		require.Len(s, pending, 2)

		assert.Equal(s, view.Succeeded, s.steer(approve(pending[1])).Phase)
		assert.Len(s, patch.ran(), 1)
	})
}
