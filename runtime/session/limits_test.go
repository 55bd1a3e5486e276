package session_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestAHundredStartsInOneReplyGiveTheQuota(t *testing.T) {
	tell(t, func(s *story) {
		hundred, work := scripted.Does(times(100, scripted.Start("worker", "x"))...), scripted.NewGate()
		s.team(replies(hundred, hundred, done), work.Then(done))
		s.limit(2, 8)
		assert.Len(s, s.start().Children(), 8)

		s.limit(9, 999)
		assert.Len(s, s.restart().Children(), 8)
		work.Open()

		status := s.wait()
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Len(s, status.Children(), 8)
		assert.Equal(s, event.Limits{Depth: 2, Quota: 8, ModelCalls: 2000}, status.Limits)
		assert.Equal(s, map[tool.DelegateErrorKind]int64{tool.DelegateQuotaExceeded: 192}, status.Refusals)
		assert.Contains(s, s.outcomes("lead")[8].Message, "8 of the 8")
	})
}

func TestFortySimultaneousStartsGiveTheQuota(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, done)
		s.limit(2, 8)
		s.start(interactive)

		lead := s.controller("lead")
		var callers sync.WaitGroup
		var answered atomic.Int32
		for range 40 {
			callers.Go(func() {
				if result, err := lead.Execute(s.Context(), starting("worker")); err == nil && result.Response == "done" {
					answered.Add(1)
				}
			})
		}
		callers.Wait()

		assert.EqualValues(s, 8, answered.Load())
		assert.Equal(s, 8, s.calls("worker"))
		assert.Equal(s, map[tool.DelegateErrorKind]int64{tool.DelegateQuotaExceeded: 32}, s.settle().Refusals)
		assert.Len(s, events[event.LoopStarted](s), 9)
	})
}

func TestSelfDelegationStopsAtTheDepthLimit(t *testing.T) {
	for depth, children := range map[int]int{0: 2, 1: 0, 2: 1, 5: 4} {
		t.Run(fmt.Sprint(depth), func(t *testing.T) {
			tell(t, func(s *story) {
				s.loop("lead", once(scripted.Start("lead", "again")), loop.WithDelegates("lead"))
				s.limit(depth, 0)
				status := s.run()

				assert.Equal(s, view.Succeeded, status.Phase)
				assert.Equal(s, children, status.QuotaUsed)
				assert.Equal(s, children, status.DepthReached)
				assert.Equal(s, 2*(children+1), s.calls("lead"))
				assert.Equal(s, map[tool.DelegateErrorKind]int64{tool.DelegateDepthExceeded: 1}, status.Refusals)
			})
		})
	}
}

func TestMutualDelegationInTheBackgroundStopsAtTheDepthLimit(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("ping", once(scripted.Start("pong", "yours", background)), managed, loop.WithDelegates("pong"))
		s.loop("pong", once(scripted.Start("ping", "yours", background)), managed, loop.WithDelegates("ping"))
		s.limit(4, 0)
		status := s.run()

		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, 3, status.QuotaUsed)
		refusals := events[event.DelegationRefused](s)
		require.Len(s, refusals, 1)
		assert.Contains(s, refusals[0].Refusal.Message, "depth limit of 4")
	})
}

func TestTheQuotaIsSharedByPrimersAndNeverRefunded(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, byInput(map[string]scripted.Script{"fail": fails(inference.Rejected, "no")}))
		s.loop("other", done, loop.WithDelegates("worker"))
		s.with(rig.WithPrimers("other"), rig.WithActivePrimer("lead"), rig.WithDelegationLimits(rig.DelegationLimits{Quota: 3}))
		assert.Len(s, s.start(interactive).Agents, 1, "a primer starts with its first input")
		assert.Zero(s, s.steer(control.Message{Text: "hello", Primer: "other"}).QuotaUsed)

		s.act("lead", closing(s.act("lead", starting("worker")).AgentID))
		s.act("lead", tool.DelegateRequest{Operation: tool.DelegateStart, Agent: "worker", Message: "fail"})
		s.act("other", starting("worker"))

		assert.Equal(s, tool.DelegateQuotaExceeded, s.refusal("lead", starting("worker")).Kind)
		assert.Equal(s, tool.DelegateQuotaExceeded, s.refusal("other", starting("worker")).Kind)
	})
}

func TestASessionCanOnlyTightenItsRigsLimits(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		assert.Equal(s, event.Limits{Depth: 3, Quota: 64, ModelCalls: 2000}, s.run().Limits)
		assert.Equal(s, event.Limits{Depth: 3, Quota: 2, ModelCalls: 2000, Tokens: 500},
			s.open(session.Config{Input: "go", Limits: event.Limits{Depth: 9, Quota: 2, ModelCalls: 9000, Tokens: 500}}).Limits)

		_, err := s.rig().Start(s.Context(), session.Config{Input: "go", Limits: event.Limits{Quota: -1}})
		assert.ErrorContains(s, err, "negative")
	})
}

func TestATurnEndsAtItsStepLimit(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", scripted.Does(scripted.Call("nothing", nil)))
		status := s.run()

		assert.Equal(s, view.Failed, status.Phase)
		assert.Equal(s, event.ReasonStepLimitExceeded, status.Reason)
		assert.Equal(s, 25, s.calls("lead"))
	})
}
