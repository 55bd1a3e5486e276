package session_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

var classified = tool.Policy{Approval: tool.ApprovalClassify}

func (s *story) classifier(script scripted.Script) rig.Option {
	return rig.WithClassifier(hustle.Classifier{Instructions: "Allow dev only.", Inference: s.model("classifier", script)})
}

func TestTheClassifierApprovesOneCallAtATime(t *testing.T) {
	tell(t, func(s *story) {
		patch, always := s.tool("patch", classified, nil), s.tool("delete", gated, nil)
		s.loop("lead", once(use("patch", "dev"), use("patch", "prod"), use("delete", "dev")), patch.option, always.option)
		s.with(s.classifier(func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			if strings.Contains(req.Input(), "dev") {
				return scripted.Say("APPROVE")
			}
			return scripted.Say("ASK")
		}), rig.WithDelegationLimits(rig.DelegationLimits{Depth: 1}))

		status := s.start()
		require.Len(s, patch.ran(), 1)
		assert.JSONEq(s, `{"text": "dev"}`, string(patch.ran()[0].Arguments))
		assert.Empty(s, always.ran())
		assert.Len(s, status.Approvals, 2)
		assert.EqualValues(s, 3, status.Usage.ModelCalls)
		assert.Zero(s, status.QuotaUsed)
		assert.Contains(s, s.last("classifier").System, "Allow dev only.")

		assert.Equal(s, status, s.restart(), "a verdict is not asked for again")
	})
}

func TestAnyDoubtOfTheClassifiersLeavesItToAPerson(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", classified, nil)
		s.loop("lead", once(use("patch", "")), patch.option)
		assert.Equal(s, view.AwaitingApproval, s.run().Phase, "with no classifier")

		for name, verdict := range map[string]scripted.Script{
			"hedging":   scripted.Says("APPROVE, I think"),
			"negation":  scripted.Says("DO NOT APPROVE"),
			"silence":   scripted.Says(""),
			"cut off":   amended(scripted.Says("APPROVE"), func(r *inference.Reply) { r.Truncated = true }),
			"an outage": fails(inference.Transient, "503"),
			"overflow":  fails(inference.ContextOverflow, "too long"),
			"hanging":   hangs,
		} {
			s.with(s.classifier(verdict))
			assert.Equal(s, view.AwaitingApproval, s.run().Phase, name)
		}
		assert.Empty(s, patch.ran())
	})
}

func TestALaneIsFirstInFirstOutAndRefusesWhenFull(t *testing.T) {
	tell(t, func(s *story) {
		verdicts, patch := scripted.NewGate(), s.tool("patch", classified, nil)
		s.loop("lead", once(use("patch", "1"), use("patch", "2"), use("patch", "3"), use("patch", "4"), scripted.Start("worker", "x")),
			patch.option, loop.WithDelegates("worker"))
		s.loop("worker", done)
		s.with(s.classifier(verdicts.Then(scripted.Says("APPROVE"))),
			rig.WithHustleLimits(rig.HustleLimits{BlockingConcurrent: 1, BlockingQueued: 2, BackgroundConcurrent: 9}))

		pending := s.start().Approvals
		require.Len(s, pending, 1)
		assert.Contains(s, pending[0].Arguments, "4")
		assert.Equal(s, 1, verdicts.Waiting(), "a lane borrows no place")
		assert.Equal(s, "done", s.agent("worker").Answer, "a full lane holds up no delegation")

		s.restart()
		verdicts.Open()
		s.settle()
		assert.Len(s, patch.ran(), 3)
		for i, want := range []string{`"1"`, `"1"`, `"2"`, `"3"`} {
			assert.Contains(s, s.models["classifier"].Requests()[i].Input(), want)
		}
	})
}

func TestHustlesAreChargedToTheBudget(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", classified, nil)
		s.loop("lead", once(times(5, use("patch", ""))...), patch.option)

		for _, budget := range []rig.Budget{{ModelCalls: 3}, {Tokens: 500}} {
			s.with(s.classifier(spends(1000, 1, scripted.Says("ASK"))), rig.WithBudget(budget))
			assert.Equal(s, event.ReasonBudgetExceeded, s.start().Reason)
			assert.LessOrEqual(s, s.calls("classifier"), 2)
		}
	})
}

func TestStoppingAnAgentAbortsItsClassification(t *testing.T) {
	tell(t, func(s *story) {
		verdicts, patch := scripted.NewGate(), s.tool("patch", classified, nil)
		s.loop("lead", once(use("patch", "")), patch.option)
		s.with(s.classifier(verdicts.Then(scripted.Says("APPROVE"))))
		s.start()

		assert.Equal(s, view.Succeeded, s.steer(control.Message{Text: "stop", Interrupt: true}).Phase)
		assert.Equal(s, 1, verdicts.Aborted())
		assert.Empty(s, patch.ran())
	})
}
