package session_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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

func spends(input, output int64, script scripted.Script) scripted.Script {
	return amended(script, func(r *inference.Reply) { r.Usage = inference.Usage{InputTokens: input, OutputTokens: output} })
}

func TestChildrenShareTheBudgetOfModelCalls(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "quick", scripted.Args{"name": "quick"}), scripted.Start("worker", "spin"), scripted.Start("worker", "spin")),
			byInput(map[string]scripted.Script{"spin": takes(time.Second, scripted.Does(scripted.Call("nothing", nil)))}))
		s.with(rig.WithBudget(rig.Budget{ModelCalls: 10}))
		status := s.run()

		assert.Equal(s, view.Failed, status.Phase)
		assert.Equal(s, event.ReasonBudgetExceeded, status.Reason)
		assert.LessOrEqual(s, s.calls("lead")+s.calls("worker"), 10)
		assert.Equal(s, "re: quick", s.agent("quick").Answer, "partial results are kept")
		assert.Nil(s, s.agent("quick").Tombstone)
		assert.Equal(s, event.ClosedSessionEnded, s.agent("worker").Tombstone.Reason)
	})
}

func TestASpentBudgetIsNeverASuccessNorIdle(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", spends(90, 10, done))
		s.with(rig.WithBudget(rig.Budget{Tokens: 100}))

		for _, status := range []view.Session{s.start(), s.start(interactive)} {
			assert.Equal(s, view.Failed, status.Phase)
			assert.Equal(s, event.ReasonBudgetExceeded, status.Reason)
			assert.Equal(s, "done", status.Output)
		}
	})
}

func TestTheReplyThatSpendsTheTokensStartsNothing(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{}, nil)
		s.loop("lead", spends(500, 1, once(scripted.Start("lead", "x"), use("write", "x"))), loop.WithDelegates("lead"), write.option)
		s.with(rig.WithBudget(rig.Budget{Tokens: 100}))

		assert.Zero(s, s.run().QuotaUsed)
		assert.Empty(s, write.ran())
	})
}

func TestOddUsageNeverLowersTheTotal(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", replies(
			spends(100, 10, done),
			spends(-1000, -1000, done),
			spends(math.MaxInt64, math.MaxInt64, done),
			spends(math.MaxInt64, math.MinInt64, done),
		))
		total := s.start(interactive).Usage.Total()
		assert.EqualValues(s, 110, total)
		for range 3 {
			next := s.steer(control.Message{Text: "more"}).Usage.Total()
			assert.Greater(s, next, total)
			total = next
		}
	})
}

func TestRestartsDoNotRenewTheBudget(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", hangs)
		s.with(rig.WithBudget(rig.Budget{ModelCalls: 2}))
		s.start()
		s.restart()

		assert.Equal(s, event.ReasonBudgetExceeded, s.restart().Reason)
		assert.Equal(s, 2, s.calls("lead"))
	})
}

func TestRetryAfterIsHonouredAcrossARestart(t *testing.T) {
	tell(t, func(s *story) {
		limited := func(context.Context, scripted.Request) (inference.Reply, error) {
			return inference.Reply{}, &inference.Error{Kind: inference.Transient, RetryAfter: 40 * time.Second, Err: errors.New("429")}
		}
		s.team(once(scripted.Start("worker", "x")), attempts(limited, done))
		s.start()
		s.pass(20 * time.Second)
		s.restart()
		s.pass(19 * time.Second)
		assert.Equal(s, 1, s.calls("worker"))

		status := s.pass(time.Second)
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, 1, status.QuotaUsed)
		assert.EqualValues(s, 4, status.Usage.ModelCalls, "each attempt counts")
	})
}

func TestAFailingModelEndsTheSessionWithItsCause(t *testing.T) {
	for cause, tt := range map[string]struct {
		script scripted.Script
		calls  int
	}{
		"401 bad key":     {fails(inference.Rejected, "401 bad key"), 1},
		"503 overloaded":  {fails(inference.Transient, "503 overloaded"), 6},
		"timeout of 10m0": {hangs, 6},
	} {
		t.Run(cause, func(t *testing.T) {
			tell(t, func(s *story) {
				s.loop("lead", tt.script)
				status := s.run()

				assert.Equal(s, view.Failed, status.Phase)
				assert.Equal(s, event.ReasonModelError, status.Reason)
				assert.Contains(s, status.Message, cause)
				assert.Equal(s, tt.calls, s.calls("lead"))
			})
		})
	}
}

func TestAJournalHasACeiling(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", scripted.Does(use("nothing", strings.Repeat("x", 4096))))

		assert.Equal(s, event.ReasonJournalFull, s.open(session.Config{Input: "go", MaxJournalBytes: 10_000}).Reason)
		assert.Less(s, s.calls("lead"), 6)
	})
}

func TestAFailureWithNoCauseIsRetriedLikeAnyOther(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", attempts(func(context.Context, scripted.Request) (inference.Reply, error) {
			return inference.Reply{}, &inference.Error{Kind: inference.Transient}
		}, done))
		assert.Equal(s, view.Succeeded, s.run().Phase)
	})
}
