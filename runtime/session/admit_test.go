package session_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestASessionThatIsNotAdmittedMakesNoCall(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		s.open(session.Config{Input: "go", Admit: func(int64) bool { return false }})
		assert.Zero(s, s.calls("lead"))
		assert.ErrorIs(s, s.session.Steer(s.Context()), session.ErrClosed)
		assert.Equal(s, view.Succeeded, s.restore().Phase)
	})
}

// unevenTeam has one worker that takes nine minutes, and one that reads 10 KB after
// one and so needs a second call.
func (s *story) unevenTeam() *probe {
	read := s.tool("read", tool.Policy{}, func(context.Context, tool.Call) (string, error) { return strings.Repeat("x", 10_000), nil })
	s.team(once(scripted.Start("worker", "slow"), scripted.Start("worker", "read")), byInput(map[string]scripted.Script{
		"slow": takes(9*time.Minute, done),
		"read": replies(takes(time.Minute, scripted.Does(use("read", ""))), done),
	}), read.option)
	return read
}

func TestAHeldSessionClosesOnlyWhenItsCallsInFlightHaveEnded(t *testing.T) {
	tell(t, func(s *story) {
		read := s.unevenTeam()
		var last atomic.Pointer[session.Update]
		s.open(session.Config{
			Input:    "go",
			Admit:    func(historyBytes int64) bool { return historyBytes < 10_000 },
			Observer: func(update session.Update) { last.Store(&update) },
		})
		s.pass(8 * time.Minute)
		assert.Equal(s, 2, s.calls("worker"))
		assert.True(s, last.Load().Held && !last.Load().Closed)

		s.pass(2 * time.Minute)
		assert.True(s, last.Load().Held && last.Load().Closed)
		assert.Equal(s, view.Succeeded, s.restore().Phase)
		assert.Equal(s, 3, s.calls("worker"), "no call is repeated")
		assert.Len(s, read.ran(), 1)
		assert.Len(s, s.saw("lead", inference.RoleTool), 2)
	})
}

// holdUnevenTeam runs the team until the reader's second call is held, which it
// stays until room is set.
func (s *story) holdUnevenTeam() (room *atomic.Bool) {
	s.unevenTeam()
	room = new(atomic.Bool)
	s.open(session.Config{Input: "go", Admit: func(historyBytes int64) bool { return historyBytes < 10_000 || room.Load() }})
	s.pass(2 * time.Minute)
	return room
}

func TestHeldCallsDoNotWaitForALongOneOnceThereIsRoom(t *testing.T) {
	tell(t, func(s *story) {
		room := s.holdUnevenTeam()
		assert.Equal(s, 2, s.calls("worker"))

		room.Store(true)
		s.pass(time.Second)
		assert.Equal(s, 3, s.calls("worker"))
		assert.Equal(s, view.Succeeded, s.wait().Phase)
	})
}

func TestClosingAHeldSessionBeginsNoCall(t *testing.T) {
	tell(t, func(s *story) {
		room := s.holdUnevenTeam()

		room.Store(true)
		s.session.Close(s.Context())
		assert.Equal(s, 2, s.calls("worker"))
	})
}

func TestAModelsReasoningCountsTowardsTheSizeOfItsHistory(t *testing.T) {
	tell(t, func(s *story) {
		reasons := amended(once(use("read", "")), func(r *inference.Reply) { r.Message.Opaque = strings.Repeat("x", 10_000) })
		read := s.tool("read", tool.Policy{}, nil)
		s.loop("lead", reasons, read.option)
		s.open(session.Config{Input: "go", Admit: func(historyBytes int64) bool { return historyBytes < 10_000 }})
		assert.Equal(s, 1, s.calls("lead"))
		assert.Empty(s, read.ran())
	})
}
