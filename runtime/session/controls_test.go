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
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestAConversationTakesEachMessageOnceAndInOrder(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", echo)
		assert.Equal(s, view.Idle, s.start(interactive).Phase)
		messages := []control.Control{control.Message{ID: "z", Text: "one"}, control.Message{ID: "a", Text: "two"}}
		s.steer(messages...)
		s.restart(messages...)
		s.steer(control.Message{ID: "z", Text: "rewritten"})

		status := s.steer(control.Interactive(false))
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, "re: two", status.Output)
		assert.Equal(s, []string{"z", "a"}, status.AcceptedMessages)
		assert.Equal(s, []string{"go", "one", "two"}, s.inputs("lead"))
	})
}

func TestAFailedTurnLeavesAConversationIdle(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", attempts(fails(inference.Rejected, "bad key"), echo))
		status := s.start(interactive)
		assert.Equal(s, view.Idle, status.Phase)
		assert.Equal(s, event.ReasonModelError, status.Reason)
		assert.Contains(s, status.Message, "bad key")
		assert.Equal(s, view.Succeeded, s.steer(control.Message{Text: "again"}, control.Interactive(false)).Phase)
	})
}

func TestAnInterruptingMessageStopsTheWholeTreeFirst(t *testing.T) {
	tell(t, func(s *story) {
		work := scripted.NewGate()
		s.team(replies(scripted.Does(scripted.Start("worker", "x")), echo), work.Then(done))
		s.start()

		status := s.steer(control.Message{Text: "never mind", Interrupt: true})
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, "re: never mind", status.Output)
		assert.Equal(s, 1, work.Aborted())
	})
}

func TestPrimersKeepTheirOwnHistories(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", echo)
		s.loop("other", echo)
		s.with(rig.WithPrimers("other"), rig.WithActivePrimer("lead"))
		s.open(session.Config{Input: "one", Primer: "other", Controls: []control.Control{interactive}})
		s.steer(control.Message{Text: "two", Primer: "lead"})

		assert.Equal(s, "re: three", s.steer(control.Message{Text: "three"}).Output)
		assert.Equal(s, []string{"one", "three"}, s.inputs("other"))
		assert.Equal(s, []string{"two"}, s.inputs("lead"))
		_, err := s.rig().Start(s.Context(), session.Config{Input: "go", Primer: "nobody"})
		assert.ErrorContains(s, err, "not a primer")
	})
}

func TestARejectedControlHoldsUpNoOther(t *testing.T) {
	tell(t, func(s *story) {
		s.team(echo, done)
		s.start(interactive, control.Decision{ID: "early", Approve: true})
		assert.ErrorIs(s, s.session.Rejected(), control.ErrRejected)

		for _, bad := range []control.Control{
			control.Message{Text: "x", Primer: "worker"}, control.Message{Text: " "},
			control.CloseAgent{ID: "made-up"}, control.CloseAgent{ID: s.agent("lead").ID}, nil,
		} {
			assert.ErrorIs(s, s.session.Steer(s.Context(), bad, control.Message{Text: "fine"}), control.ErrRejected)
		}
		s.settle()
		assert.Equal(s, 6, s.calls("lead"))
	})
}

func TestControlsAtTheStartComeBeforeAnyCall(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		assert.Equal(s, view.Cancelled, s.start(control.Cancel{}).Phase)
		assert.Equal(s, view.Suspended, s.start(control.Suspend(true)).Phase)
		assert.Zero(s, s.calls("lead"))
		assert.Equal(s, view.Cancelled, s.steer(control.Cancel{}).Phase)
	})
}

func TestAFinishedSessionNeverChanges(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		want := s.run()
		s.settle()
		assert.ErrorIs(s, s.session.Steer(s.Context(), control.Cancel{}), session.ErrClosed)

		assert.Equal(s, want, s.restore(interactive, control.Message{Text: "more"}, control.Suspend(true), control.Cancel{}))
		assert.ErrorIs(s, s.session.Rejected(), control.ErrRejected)
		_, err := s.rig().Start(s.Context(), session.Config{ID: s.session.ID(), Input: "again"})
		assert.ErrorIs(s, err, journal.ErrExists)
		assert.Equal(s, 1, s.calls("lead"))
	})
}

func TestSuspendLetsCallsFinishAndBeginsNoMore(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "quick"), scripted.Start("worker", "slow")),
			byInput(map[string]scripted.Script{"quick": takes(time.Second, echo), "slow": takes(time.Minute, echo)}))
		s.start()
		assert.Equal(s, 2, s.steer(control.Suspend(true)).InFlight)
		assert.Equal(s, 1, s.pass(time.Second).InFlight)
		assert.Zero(s, s.pass(session.DefaultDrainTimeout).InFlight)
		assert.Equal(s, view.Suspended, s.restart().Phase)
		assert.Equal(s, 2, s.calls("worker"))

		s.steer(control.Suspend(false))
		assert.Equal(s, view.Succeeded, s.wait().Phase)
		assert.Equal(s, 3, s.calls("worker"), "only the call that was cut off is sent again")
	})
}

func TestADeadlineCountsDowntimeButNotSuspension(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		s.start(interactive, control.Deadline(time.Hour))
		s.pass(30 * time.Minute)
		s.steer(control.Suspend(true))
		s.pass(24 * time.Hour)
		s.steer(control.Suspend(false))
		assert.Equal(s, view.Idle, s.pass(29*time.Minute).Phase)

		s.crash()
		s.pass(time.Minute)
		assert.Equal(s, event.ReasonDeadlineExceeded, s.restore(control.Message{Text: "late"}).Reason)
		assert.Equal(s, 1, s.calls("lead"))
	})
}

func TestCloseLetsCallsFinishAndBeginsNoMore(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "x")), takes(time.Second, echo))
		s.start()
		s.session.Close(s.Context())
		assert.Equal(s, 1, s.calls("lead"))
		_, err := s.session.Wait(s.Context())
		assert.ErrorIs(s, err, session.ErrClosed)

		assert.Equal(s, view.Succeeded, s.restore().Phase)
		assert.Equal(s, 1, s.calls("worker"))
	})
}

func TestAQuietSessionUnloadsAndSaysWhenToWakeIt(t *testing.T) {
	tell(t, func(s *story) {
		var updates []session.Update
		s.loop("lead", attempts(fails(inference.Transient, "503"), done))
		status := s.open(session.Config{Input: "go", CloseWhenQuiet: true, Observer: func(u session.Update) { updates = append(updates, u) }})
		require.Len(s, updates, 3)
		assert.Equal(s, 1, updates[0].InFlight)
		assert.Equal(s, session.Update{Closed: true}, updates[2])

		s.pass(time.Until(status.WakeAt))
		assert.Equal(s, 1, s.calls("lead"))
		assert.Equal(s, view.Succeeded, s.restore().Phase)
	})
}
