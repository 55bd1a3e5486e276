package session_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestInputFoldsIntoABusyTurnAfterItsToolResults(t *testing.T) {
	tell(t, func(s *story) {
		work := scripted.NewGate()
		s.team(once(scripted.Start("worker", "first", background)), scripted.Steps(scripted.Does(use("slow", "")), echo), s.tool("slow", tool.Policy{}, heldBy(work)).option)
		s.start()
		id := s.agent("worker").ID

		assert.Equal(s, tool.DeliveryPending, s.act("lead", detached(sending(id, "second"))).DeliveryStatus)
		assert.Equal(s, 1, s.act("lead", listing(id)).Agents[0].QueuedMessages)
		work.Open()
		s.wait()

		assert.Equal(s, 2, s.calls("worker"))
		shared := outcome{AgentID: id, Name: "worker", State: "idle", ResponseStatus: "completed", Response: "re: second"}
		first, second := shared, shared
		first.DeliveryStatus, second.DeliveryStatus = "queued", "injected"
		assert.Equal(s, []outcome{first, second}, s.handBacks("lead"))
	})
}

func TestInputTakesItsOwnTurnIfTheBusyOneEndsFirst(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "first", background)), takes(time.Second, echo))
		s.start(interactive)

		second := s.act("lead", sending(s.agent("worker").ID, "second"))
		assert.Equal(s, "re: second", second.Response)
		assert.Equal(s, tool.DeliveryQueued, second.DeliveryStatus)
		s.wait()
		require.Len(s, s.handBacks("lead"), 1)
		assert.Equal(s, "re: first", s.handBacks("lead")[0].Response)
	})
}

func TestAHandBackWakesAnIdleParentAndOnlyThenIsTheSessionOver(t *testing.T) {
	tell(t, func(s *story) {
		s.team(replies(scripted.Does(scripted.Start("worker", "x", background)), scripted.Says("started"), scripted.Says("merged")), takes(time.Minute, echo))
		assert.Equal(s, view.Running, s.start().Phase)
		assert.Equal(s, outcome{AgentID: s.agent("worker").ID, Name: "worker", State: "working", DeliveryStatus: "queued"}, s.outcomes("lead")[0])

		assert.Equal(s, "merged", s.wait().Output)
		assert.JSONEq(s, fmt.Sprintf(`{"agent_result": {"agent_id": %q, "name": "worker", "state": "idle", "delivery_status": "queued",
			"response_status": "completed", "response": "re: x"}}`, s.agent("worker").ID), s.last("lead").Input())
	})
}

func TestAHandBackWaitsForTheParentsToolResults(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "quick", background), scripted.Start("worker", "slow")),
			byInput(map[string]scripted.Script{"slow": takes(time.Minute, echo)}))
		s.run()

		var roles []inference.Role
		for _, message := range s.last("lead").Messages {
			roles = append(roles, message.Role)
		}
		assert.Equal(s, []inference.Role{"user", "assistant", "tool", "tool", "user"}, roles)
		assert.Equal(s, 2, s.calls("lead"))
	})
}

func TestAQueueIsBoundedButNotForHandBacks(t *testing.T) {
	tell(t, func(s *story) {
		middle, worker := scripted.NewGate(), scripted.NewGate()
		s.hierarchy(once(scripted.Start("middle", "x", background)),
			replies(scripted.Does(scripted.Start("worker", "x", background)), middle.Then(scripted.Does(scripted.Call("nothing", nil))), done), worker.Then(done))
		s.start()
		more := detached(sending(s.agent("middle").ID, "more"))
		for range 64 {
			s.act("lead", more)
		}
		assert.Equal(s, tool.DelegateQueueFull, s.refusal("lead", more).Kind)
		worker.Open()
		assert.Equal(s, 64, s.act("lead", listing("")).Agents[0].QueuedMessages)
		s.settle()
		middle.Open()

		assert.Equal(s, view.Succeeded, s.wait().Phase)
		assert.Len(s, s.handBacks("middle"), 1)
		assert.Len(s, s.handBacks("lead"), 65)
	})
}

func TestTheLateAnswerToATimedOutMessageIsHandedBack(t *testing.T) {
	tell(t, func(s *story) {
		s.team(replies(
			scripted.Does(scripted.Start("worker", "quick")),
			toChild(func(id string) inference.ToolCall {
				return scripted.Send(id, "slow", scripted.Args{"timeout_seconds": 5})
			}),
			done,
		), byInput(map[string]scripted.Script{"slow": takes(time.Minute, echo)}))
		s.run()

		late := s.outcomes("lead")[1]
		assert.Equal(s, "timed_out", late.ResponseStatus)
		assert.Equal(s, "working", late.State)
		assert.True(s, late.Flagged)
		require.Len(s, s.handBacks("lead"), 1)
		assert.Equal(s, "re: slow", s.handBacks("lead")[0].Response)
	})
}

func TestAStartThatTimesOutLeavesTheChildUsable(t *testing.T) {
	tell(t, func(s *story) {
		stuck := scripted.NewGate()
		s.team(replies(
			scripted.Does(scripted.Start("worker", "stuck", scripted.Args{"timeout_seconds": 5})),
			toChild(func(id string) inference.ToolCall { return scripted.Send(id, "again") }),
			done,
		), byInput(map[string]scripted.Script{"stuck": stuck.Then(done)}))
		status := s.run()

		assert.Equal(s, 5*time.Second, status.EndedAt.Sub(status.StartedAt))
		assert.Equal(s, "timed_out", s.outcomes("lead")[0].ResponseStatus)
		assert.Equal(s, "re: again", s.outcomes("lead")[1].Response)
		assert.Empty(s, s.handBacks("lead"))
		s.settle()
		assert.Equal(s, 1, stuck.Aborted())
	})
}

func TestTheAnswerForACallerWhoLeftIsHandedBack(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, takes(time.Minute, echo))
		s.start(interactive)
		ctx, cancel := context.WithTimeout(s.Context(), time.Second)
		defer cancel()

		_, err := s.controller("lead").Execute(ctx, starting("worker"))
		assert.ErrorIs(s, err, context.DeadlineExceeded)
		s.wait()
		assert.Len(s, s.handBacks("lead"), 1)
	})
}

func TestAHandBackOutlivesAFailedTurn(t *testing.T) {
	tell(t, func(s *story) {
		s.team(attempts(scripted.Does(scripted.Start("worker", "x", background)), takes(time.Minute, fails(inference.Rejected, "oops")), done), takes(time.Second, echo))
		s.start(interactive)

		assert.Equal(s, event.ReasonCompleted, s.wait().Reason)
		assert.Len(s, s.handBacks("lead"), 1)
	})
}

func TestARequestWaitsForTheChildsOwnBackgroundWork(t *testing.T) {
	tell(t, func(s *story) {
		s.hierarchy(once(scripted.Start("middle", "x")),
			replies(scripted.Does(scripted.Start("worker", "x", background)), scripted.Says("on it"), scripted.Says("the real answer")),
			takes(time.Minute, done))
		s.start()
		assert.Equal(s, 1, s.calls("lead"))
		assert.Equal(s, tool.AgentWorking, s.agent("middle").State)

		s.wait()
		assert.Equal(s, []string{"the real answer"}, s.last("lead").Responses())
	})
}
