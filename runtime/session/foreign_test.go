package session_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a/a2atest"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// withRemote sets up a lead whose worker is an agent on the A2A SDK, over loopback.
func withRemote(t *testing.T, lead scripted.Script, remote a2atest.Script) (*story, *a2atest.Server) {
	t.Parallel()
	s, server := newStory(t), a2atest.Start(t, remote, a2atest.Options{})
	s.remoteTeam(lead, a2a.New(endpoint.Endpoint{URL: server.URL}))
	return s, server
}

func (s *story) remoteTeam(lead scripted.Script, agent foreign.Agent) {
	s.loop("lead", lead, managed, loop.WithDelegates("worker"))
	s.define("worker", loop.WithRemote(loop.Remote{Agent: agent}))
}

func echoesAfter(gate *scripted.Gate) a2atest.Script {
	return func(ctx context.Context, msg a2atest.Message) a2atest.Reply {
		_ = gate.Pass(ctx) // A cancelled task's reply goes nowhere.
		return a2atest.Reply{Chunks: []string{"re: ", msg.Text}}
	}
}

// accepted waits until the journal names the remote task.
func (s *story) accepted() foreign.Task {
	s.Helper()
	for record, err := range s.session.Follow(s.Context(), 0) {
		require.NoError(s, err)
		if e, ok := record.Event.(event.ForeignAccepted); ok {
			return e.Task
		}
	}
	s.Fatal("the remote accepted nothing")
	return foreign.Task{}
}

func TestAForeignChildTakesEachMessageInItsOwnTurn(t *testing.T) {
	work := scripted.NewGate()
	s, server := withRemote(t, once(scripted.Start("worker", "one", background)), echoesAfter(work))
	s.limit(2, 1)
	s.start()
	task, id := s.accepted(), s.agent("worker").ID
	s.act("lead", detached(sending(id, "two")))
	s.act("lead", detached(sending(id, "three")))
	assert.Equal(t, tool.DelegateQuotaExceeded, s.refusal("lead", starting("worker")).Kind)
	assert.Equal(t, tool.DelegateUnauthorizedAgent, s.refusal("worker", starting("worker")).Kind)
	work.Open()
	s.wait()

	require.Len(t, s.handBacks("lead"), 3)
	for i, want := range []string{"re: one", "re: two", "re: three"} {
		assert.Equal(t, want, s.handBacks("lead")[i].Response)
		assert.Equal(t, "queued", s.handBacks("lead")[i].DeliveryStatus)
		assert.Equal(t, task.ContextID, server.Messages()[i].ContextID)
	}
}

func TestARestoreReattachesToTheRemoteTask(t *testing.T) {
	work := scripted.NewGate()
	s, server := withRemote(t, once(scripted.Start("worker", "one")), echoesAfter(work))
	s.start()
	s.accepted()
	s.restart()
	work.Open()
	s.wait()

	assert.Equal(t, []string{"re: one"}, s.last("lead").Responses())
	assert.Len(t, server.Messages(), 1)
	assert.Empty(t, server.Cancelled())
}

func TestStopAndCancelEndTheRemoteTask(t *testing.T) {
	for name, end := range map[string]func(*story){
		"stop":   func(s *story) { s.act("lead", stopping(s.agent("worker").ID)) },
		"cancel": func(s *story) { s.steer(control.Cancel{}) },
	} {
		t.Run(name, func(t *testing.T) {
			s, server := withRemote(t, once(scripted.Start("worker", "one")), echoesAfter(scripted.NewGate()))
			s.start()
			task := s.accepted()
			end(s)
			s.session.Close(t.Context())

			assert.Equal(t, []string{task.ID}, server.Cancelled())
			assert.Equal(t, tool.ResponseInterrupted, s.agent("worker").Outcome)
		})
	}
}

func TestARemotesQuestionIsItsAnswer(t *testing.T) {
	s, server := withRemote(t, replies(
		scripted.Does(scripted.Start("worker", "deploy")),
		toChild(func(id string) inference.ToolCall { return scripted.Send(id, "staging") }),
		done,
	), func(_ context.Context, msg a2atest.Message) a2atest.Reply {
		if msg.Text == "deploy" {
			return a2atest.Reply{State: sdk.TaskStateInputRequired, Status: "Where to?"}
		}
		return a2atest.Reply{State: sdk.TaskStateFailed, Status: "no such cluster"}
	})
	s.run()

	got := s.outcomes("lead")
	assert.Equal(t, "completed", got[0].ResponseStatus)
	assert.Equal(t, "Where to?", got[0].Response)
	assert.Equal(t, "failed", got[1].ResponseStatus)
	assert.Contains(t, got[1].Response, "no such cluster")
	assert.Equal(t, server.Messages()[0].TaskID, server.Messages()[1].TaskID)
}

func TestAChildWhoseRemoteContextIsGoneBecomesATombstone(t *testing.T) {
	s, server := withRemote(t, once(scripted.Start("worker", "one")), echoesAfter(scripted.NewGate()))
	s.start()
	s.accepted()
	s.crash()
	server.Forget()
	s.restore()

	assert.Equal(t, view.Succeeded, s.wait().Phase)
	assert.Equal(t, event.ClosedRuntimeUnavailable, s.agent("worker").Tombstone.Reason)
	assert.Equal(t, "unavailable", s.outcomes("lead")[0].State)
}

// mute is a remote that never answers, not even to a cancellation.
type mute struct {
	accepts bool
	// until ends every call.
	until            context.Context
	sends, cancelled atomic.Int32
}

func (m *mute) Send(ctx context.Context, _ foreign.Message, accepted func(foreign.Task)) (foreign.Answer, error) {
	m.sends.Add(1)
	if m.accepts {
		accepted(foreign.Task{ContextID: "context", ID: "task"})
	}
	return m.Await(ctx, foreign.Task{})
}

func (m *mute) Await(context.Context, foreign.Task) (foreign.Answer, error) {
	<-m.until.Done()
	return foreign.Answer{}, m.until.Err()
}

func (m *mute) Cancel(context.Context, foreign.Task) error {
	m.cancelled.Add(1)
	<-m.until.Done()
	return m.until.Err()
}

func TestAnUnprovenDeliveryIsNotSentAgain(t *testing.T) {
	tell(t, func(s *story) {
		remote := &mute{until: s.Context()}
		s.remoteTeam(once(scripted.Start("worker", "one")), remote)
		s.start()

		assert.Equal(s, view.Succeeded, s.restart().Phase)
		assert.Equal(s, "delivery_unknown", s.outcomes("lead")[0].DeliveryStatus)
		assert.True(s, s.outcomes("lead")[0].Flagged)
		assert.EqualValues(s, 1, remote.sends.Load())
	})
}

func TestAMuteRemoteTimesOutAndDoesNotHoldUpClose(t *testing.T) {
	tell(t, func(s *story) {
		remote := &mute{accepts: true, until: s.Context()}
		s.remoteTeam(once(scripted.Start("worker", "one")), remote)
		status := s.run()
		assert.Equal(s, time.Hour, status.EndedAt.Sub(status.StartedAt))
		assert.Equal(s, "timed_out", s.outcomes("lead")[0].ResponseStatus)

		s.session.Close(ended())
		assert.Zero(s, time.Since(status.EndedAt))
		s.session.Close(s.Context())
		assert.Less(s, time.Since(status.EndedAt), time.Minute)
		assert.EqualValues(s, 1, remote.cancelled.Load())
	})
}

func TestAForeignPrimerStartsAfreshOnceItsContextIsGone(t *testing.T) {
	t.Parallel()
	s, server := newStory(t), a2atest.Start(t, func(_ context.Context, msg a2atest.Message) a2atest.Reply {
		return a2atest.Reply{State: sdk.TaskStateInputRequired, Status: "re: " + msg.Text}
	}, a2atest.Options{})
	s.define("lead", loop.WithRemote(loop.Remote{Agent: a2a.New(endpoint.Endpoint{URL: server.URL})}))
	s.start(interactive)
	s.wait()
	server.Forget()

	s.steer(control.Message{Text: "lost"})
	status := s.wait()
	assert.Equal(t, event.ReasonRemoteError, status.Reason)
	assert.Contains(t, status.Message, "context is gone")

	s.steer(control.Message{Text: "anew"})
	require.Equal(t, "re: anew", s.wait().Output)
	assert.NotEqual(t, server.Messages()[0].ContextID, server.Messages()[1].ContextID)
}
