package session_test

import (
	"context"
	"fmt"
	"slices"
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
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

const window = 2000

var paragraph = strings.Repeat("word ", 100)

// cramped defines a lead whose provider refuses more than window tokens. The Loop
// declares a window of its own, which may be zero.
func (s *story) cramped(declared int, agent, summary scripted.Script, options ...loop.Option) {
	model := s.model("lead", func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		size := len(req.System)
		for _, message := range req.Messages {
			size += len(message.Text)
		}
		switch {
		case size > window*4:
			return scripted.Fail(inference.ContextOverflow, "the prompt is too long")
		case req.System == hustle.CompactionPrompt:
			return summary(ctx, req)
		}
		return agent(ctx, req)
	})
	model.Model.ContextWindow = declared
	s.define("lead", append(options, loop.WithInference(model.Client, model.Model))...)
}

func (s *story) lanes() (lanes []hustle.Lane) {
	for _, queued := range events[event.HustleQueued](s) {
		lanes = append(lanes, queued.Lane)
	}
	return slices.Compact(lanes)
}

// talk sends a paragraph at a time until a hustle has been queued.
func (s *story) talk() view.Session {
	for range 50 {
		if status := s.steer(control.Message{Text: paragraph}); len(s.lanes()) > 0 {
			return status
		}
	}
	s.Fatal("nothing was compacted")
	return view.Session{}
}

func TestTwoHundredTurnsFitASmallWindowAndSpendNoQuota(t *testing.T) {
	tell(t, func(s *story) {
		shout := s.tool("shout", tool.Policy{}, nil)
		s.cramped(window, func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			if last := req.Messages[len(req.Messages)-1]; strings.HasSuffix(last.Text, "0") && last.Role == inference.RoleUser {
				return scripted.Do(use("shout", paragraph), use("shout", "a"))
			}
			return scripted.Say("noted")
		}, scripted.Says("the gist"), shout.option)
		s.limit(1, 1)
		s.open(session.Config{Controls: []control.Control{interactive}})

		for turn := range 200 {
			status := s.steer(control.Message{Text: fmt.Sprint(paragraph, turn)})
			require.Equal(s, event.ReasonCompleted, status.Reason, "turn %d: %s", turn, status.Message)
			if turn == 100 {
				s.restart()
			}
		}

		status := s.steer(control.Interactive(false))
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Zero(s, status.QuotaUsed)
		assert.Len(s, status.Agents, 1)
		assert.Equal(s, []hustle.Lane{hustle.Background}, s.lanes())
		assert.EqualValues(s, s.calls("lead"), status.Usage.ModelCalls)
		assert.Less(s, s.calls("lead"), 280)
		assert.Len(s, events[event.InputQueued](s), 200, "the journal keeps the whole")
	})
}

func TestBackgroundCompactionHoldsUpNoTurnUntilTheWindowIsFull(t *testing.T) {
	tell(t, func(s *story) {
		summary := scripted.NewGate()
		s.cramped(window, done, summary.Then(scripted.Says("the gist")))
		s.start(interactive)
		assert.Equal(s, view.Idle, s.talk().Phase)
		assert.Equal(s, 1, summary.Waiting())

		assert.Equal(s, view.Running, s.steer(control.Message{Text: strings.Repeat("x", 3000)}).Phase)
		summary.Open()
		assert.Equal(s, event.ReasonCompleted, s.wait().Reason)
		assert.Empty(s, events[event.AttemptFailed](s))
	})
}

func TestAProvidersOverflowCompactsInTheBlockingLane(t *testing.T) {
	tell(t, func(s *story) {
		s.cramped(0, done, attempts(fails(inference.Transient, "503"), scripted.Says("the gist")))
		s.start(interactive)
		s.talk()

		assert.Equal(s, event.ReasonCompleted, s.wait().Reason)
		assert.Equal(s, []hustle.Lane{hustle.Blocking}, s.lanes())
		assert.Contains(s, s.inputs("lead")[0], "the gist")
		assert.Equal(s, paragraph, s.last("lead").Input())
	})
}

func TestCompactionWithinATurnKeepsCallsWithTheirResults(t *testing.T) {
	tell(t, func(s *story) {
		shout := s.tool("shout", tool.Policy{}, nil)
		s.cramped(window, func(context.Context, scripted.Request) (inference.Reply, error) {
			if len(shout.ran()) < 60 {
				return scripted.Do(times(3, use("shout", paragraph[:300]))...)
			}
			return scripted.Say("done")
		}, scripted.Says("the gist"), shout.option)

		status := s.run()
		assert.Equal(s, view.Succeeded, status.Phase, status.Message)
		assert.Greater(s, len(events[event.Compacted](s)), 2)
	})
}

func TestAHistoryThatCannotBeMadeToFitFailsTheTurn(t *testing.T) {
	for name, summary := range map[string]scripted.Script{
		"a failing summary": fails(inference.Rejected, "no"),
		"an empty summary":  scripted.Says(""),
		"a longer summary":  scripted.Says(strings.Repeat(paragraph, 50)),
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				s.cramped(0, done, summary)
				s.start(interactive)

				assert.Equal(s, event.ReasonContextOverflow, s.talk().Reason)
				assert.Len(s, events[event.HustleQueued](s), 1)
			})
		})
	}
}

func TestAnInputLargerThanTheWindowFailsWithoutACall(t *testing.T) {
	tell(t, func(s *story) {
		s.cramped(window, done, done)

		assert.Equal(s, event.ReasonContextOverflow, s.open(session.Config{Input: strings.Repeat(paragraph, 50)}).Reason)
		assert.Zero(s, s.calls("lead"))
	})
}

func TestAConversationGoesOnAfterAnInputThatDidNotFit(t *testing.T) {
	for _, declared := range []int{window, 0} {
		t.Run(fmt.Sprint(declared), func(t *testing.T) {
			tell(t, func(s *story) {
				s.cramped(declared, done, scripted.Says("the gist"))
				s.start(interactive)
				assert.Equal(s, event.ReasonContextOverflow, s.steer(control.Message{Text: strings.Repeat(paragraph, 50)}).Reason)

				status := s.steer(control.Message{Text: "Sorry. In short, then?"})
				assert.Equal(s, event.ReasonCompleted, status.Reason, status.Message)
			})
		})
	}
}

func TestATruncatedSummaryIsBetterThanNone(t *testing.T) {
	tell(t, func(s *story) {
		s.cramped(0, done, amended(scripted.Says("the gi"), func(r *inference.Reply) { r.Truncated = true }))
		s.start(interactive)

		assert.Equal(s, event.ReasonCompleted, s.talk().Reason)
	})
}
