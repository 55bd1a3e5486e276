package a2a_test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a/a2atest"
)

const token = "token-0123456789"

func agentAt(url string) *a2a.Agent {
	return a2a.New(endpoint.Endpoint{URL: url, Token: endpoint.StaticToken(token)})
}

// remote is an agent that does what each message says.
type remote struct {
	*a2atest.Server
	// release lets the work on "wait" finish.
	release chan struct{}
}

func (r *remote) script(ctx context.Context, msg a2atest.Message) a2atest.Reply {
	switch msg.Text {
	case "ask":
		return a2atest.Reply{State: sdk.TaskStateInputRequired, Status: "Which cluster?"}
	case "fail":
		return a2atest.Reply{State: sdk.TaskStateFailed, Status: "bad key " + token}
	case "wait":
		select {
		case <-r.release:
		case <-ctx.Done():
		}
	}
	return a2atest.Reply{Chunks: []string{"You sa", "id ", msg.Text}}
}

func onEachProtocol(t *testing.T, test func(*testing.T, *remote)) {
	for name, opts := range map[string]a2atest.Options{
		"1.0": {}, "1.0 REST": {REST: true}, "1.0 polled": {NoStreaming: true},
		"0.3": {Legacy: true}, "0.3 REST": {Legacy: true, REST: true}, "0.3 polled": {Legacy: true, NoStreaming: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &remote{release: make(chan struct{})}
			r.Server = a2atest.Start(t, r.script, opts)
			test(t, r)
		})
	}
}

func send(t *testing.T, url, text string, task foreign.Task) foreign.Answer {
	t.Helper()
	answer, err := agentAt(url).Send(t.Context(), foreign.Message{ID: sdk.NewMessageID(), Text: text, Task: task}, func(foreign.Task) {})
	require.NoError(t, err)
	return answer
}

// abandon starts work that waits, and goes away once it is accepted.
func abandon(t *testing.T, r *remote) foreign.Task {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var task foreign.Task
	_, err := agentAt(r.URL).Send(ctx, foreign.Message{ID: "m1", Text: "wait"}, func(accepted foreign.Task) {
		task = accepted
		cancel()
	})
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, foreign.ErrNotDelivered)
	require.NotEmpty(t, task.ID)
	return task
}

func TestTurnsShareAContextButNotATask(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		first := send(t, r.URL, "one", foreign.Task{})
		second := send(t, r.URL, "two", first.Next)

		got := r.Messages()
		require.Len(t, got, 2)
		next := foreign.Task{ContextID: got[0].ContextID}
		assert.Equal(t, foreign.Answer{Text: "You said one", Next: next}, first)
		assert.Equal(t, foreign.Answer{Text: "You said two", Next: next}, second)
		assert.NotEqual(t, got[0].TaskID, got[1].TaskID)
	})
}

func TestQuestionEndsTheTurnAndKeepsTheTask(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		question := send(t, r.URL, "ask", foreign.Task{})
		asked := r.Messages()[0]
		require.Equal(t, foreign.Answer{Text: "Which cluster?", Next: foreign.Task{ContextID: asked.ContextID, ID: asked.TaskID}}, question)
		assert.Equal(t, question, send(t, r.URL, "ask", question.Next))

		assert.Equal(t, "You said prod", send(t, r.URL, "prod", question.Next).Text)
		assert.Equal(t, asked.TaskID, r.Messages()[2].TaskID)

		assert.Equal(t, "You said late", send(t, r.URL, "late", question.Next).Text, "a task that has ended since")
		assert.Equal(t, asked.ContextID, r.Messages()[3].ContextID)
	})
}

func TestFailedTaskIsAFailedAnswer(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		answer := send(t, r.URL, "fail", foreign.Task{})
		assert.Equal(t, foreign.Answer{
			Text: "the remote task failed: bad key [redacted]", Failed: true, Next: foreign.Task{ContextID: r.Messages()[0].ContextID},
		}, answer)
	})
}

func TestAnotherProcessReattaches(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		task := abandon(t, r)
		go func() {
			r.Disconnect()
			close(r.release)
		}()
		for range 2 {
			answer, err := agentAt(r.URL).Await(t.Context(), task)
			require.NoError(t, err)
			assert.Equal(t, foreign.Answer{Text: "You said wait", Next: foreign.Task{ContextID: task.ContextID}}, answer)
		}
		assert.Len(t, r.Messages(), 1)
	})
}

func TestCancelStopsTheRemoteTask(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		task, agent := abandon(t, r), agentAt(r.URL)
		require.NoError(t, agent.Cancel(t.Context(), task))
		assert.Equal(t, []string{task.ID}, r.Cancelled())

		answer, err := agent.Await(t.Context(), task)
		require.NoError(t, err)
		assert.True(t, answer.Failed)
		assert.Equal(t, "the remote task was cancelled", answer.Text)

		send(t, r.URL, "done", foreign.Task{})
		assert.NoError(t, agent.Cancel(t.Context(), foreign.Task{ID: r.Messages()[1].TaskID}), "a task that has ended")
	})
}

func TestForgottenTaskMeansTheContextIsGone(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, r *remote) {
		task, agent := send(t, r.URL, "ask", foreign.Task{}).Next, agentAt(r.URL)
		r.Forget()

		_, err := agent.Await(t.Context(), task)
		assert.ErrorIs(t, err, foreign.ErrContextGone)
		_, err = agent.Send(t.Context(), foreign.Message{ID: "m2", Text: "prod", Task: task}, func(foreign.Task) { t.Error("accepted") })
		assert.ErrorIs(t, err, foreign.ErrContextGone)
		assert.NoError(t, agent.Cancel(t.Context(), task))
	})
}

func TestAnEchoedTokenIsNoPartOfTheAnswer(t *testing.T) {
	server := a2atest.Start(t, func(context.Context, a2atest.Message) a2atest.Reply {
		return a2atest.Reply{Chunks: []string{"You sent ", token[:5], token[5:]}}
	}, a2atest.Options{})
	answer, err := agentAt(server.URL).Send(t.Context(), foreign.Message{ID: "m", Text: "Who am I?"}, func(foreign.Task) {})
	require.NoError(t, err)
	assert.Equal(t, "You sent [redacted]", answer.Text)
}

func TestMoreLargeAnswersThanAreReadAtOnceAllArrive(t *testing.T) {
	const size = 300 << 10
	onEachProtocol(t, func(t *testing.T, r *remote) {
		agent := agentAt(r.URL)
		var calls sync.WaitGroup
		defer calls.Wait()
		for i := range 5 {
			calls.Go(func() {
				answer, err := agent.Send(t.Context(), foreign.Message{ID: strconv.Itoa(i), Text: strings.Repeat("x", size)}, func(foreign.Task) {})
				assert.NoError(t, err)
				assert.Equal(t, size, strings.Count(answer.Text, "x"))
			})
		}
	})
}
