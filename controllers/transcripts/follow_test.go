package transcripts_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/session"
)

func TestDraftsComeAsTheyAreWrittenAndResumeAfterACut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	words := make(chan string, 1)
	f.ModelURL = typist(t, words)
	f.solo("")
	f.start("")
	wire := &cuttable{}
	log := f.follow(newClient(t, func(c *rest.Config) { c.Wrap(wire.wrap) }))

	words <- "Größe "
	first := next[session.Draft](log)
	assert.Equal(t, "Größe ", first.Text)
	assert.IsType(t, event.ModelCalled{}, log.records[first.Call-1].Event)
	running, err := f.api.Get(f.ctx, f.key())
	require.NoError(t, err)
	assert.Equal(t, 1, running.Session.InFlight)

	wire.cut()
	words <- "zählt."
	assert.Equal(t, session.Draft{Agent: first.Agent, Call: first.Call, Offset: len(first.Text), Text: "zählt."}, next[session.Draft](log))
	assert.EqualValues(t, 2, wire.requests.Load())

	close(words)
	assert.Equal(t, "Größe zählt.", next[event.ModelReplied](log).Message.Text)
	next[event.SessionEnded](log)
	require.NoError(t, log.end())
	assert.Equal(t, f.records(transcript.Query{}), log.records)
}

func TestAFollowOutlastsUnloadsAndRestarts(t *testing.T) {
	f := newFixture(t)
	f.Script(scripted.Says("Noted."))
	f.solo("")
	f.start("interactive: true")
	log := f.follow(f.api)
	next[event.TurnEnded](log)
	f.Await("s", v1alpha1.PhaseIdle)

	f.patch(`{"messages": [{"id": "m1", "text": "One."}]}`)
	assert.Equal(t, "One.", next[event.InputQueued](log).Text)
	f.Await("s", v1alpha1.PhaseIdle)

	cluster.RestartOperator(t)
	f.patch(`{"messages": [{"id": "m2", "text": "Two."}], "interactive": false}`)
	assert.Equal(t, "Two.", next[event.InputQueued](log).Text)
	next[event.SessionEnded](log)
	assert.Equal(t, f.records(transcript.Query{}), log.records)
}

func TestAReaderIsToldWhenTheOperatorIsDown(t *testing.T) {
	f := newFixture(t)
	f.start("")
	cluster.StopOperator(t)
	t.Cleanup(func() { cluster.RestartOperator(t) })

	f.api.Patience = 0
	_, err := f.api.Get(f.ctx, f.key())
	assert.True(t, apierrors.IsServiceUnavailable(err), err)

	ctx, cancel := context.WithCancel(f.ctx)
	retries := 0
	f.api.OnRetry = func(error) {
		if retries++; retries == 2 {
			cancel()
		}
	}
	_, err = collect(f.api.Records(ctx, f.key(), transcript.Query{Follow: true}))
	assert.ErrorIs(t, err, context.Canceled, "a follow has no end to its patience")
}

func TestALogIsExemptFromTheAPIServersTimeLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.start("")
	// The parameter lowers the limit, which is otherwise a minute.
	require.Error(t, f.raw(f.path("?timeout=1ns")).MaxRetries(0).Do(f.ctx).Error())
	lines := f.open("/log?follow=true&timeout=1ns")

	f.team("Done.", scripted.Says("Worked."))
	body, err := io.ReadAll(lines)
	require.NoError(t, err)
	assert.Contains(t, string(body), `"kind":"SessionEnded"`)
}

func TestAFollowEndsWithASessionThatNeverStarts(t *testing.T) {
	t.Parallel()
	for want, end := range map[string]func(*fixture){
		`"status":"Success"`:  func(f *fixture) { f.patch(`{"cancel": true}`) },
		`"reason":"NotFound"`: func(f *fixture) { require.NoError(t, f.Client.Delete(f.ctx, f.session())) },
	} {
		f := newFixture(t)
		f.start("")
		lines := f.open("/log?follow=true")
		end(f)
		body, err := io.ReadAll(lines)
		require.NoError(t, err)
		assert.Contains(t, string(body), want)
	}
}

func TestAFollowEndsWhenItsSessionIsDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Script(scripted.Says("Noted."))
	f.solo("")
	f.start("interactive: true")
	f.Await("s", v1alpha1.PhaseIdle)
	log := f.follow(f.api)
	next[event.TurnEnded](log)

	require.NoError(t, f.Client.Delete(f.ctx, f.session()))
	err := log.end()
	assert.True(t, apierrors.IsNotFound(err), err)
}

func TestAFollowSeesWhatAnotherProcessWrites(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	write := f.foreignJournal()
	log := f.follow(f.api)
	next[event.SessionStarted](log)

	write(event.InputQueued{Text: "From afar."})
	assert.Equal(t, "From afar.", next[event.InputQueued](log).Text)
	write(event.SessionEnded{Reason: event.ReasonCompleted})
	assert.NoError(t, log.end())
}

func TestAStalledReaderHoldsUpNeitherASessionNorAStop(t *testing.T) {
	f := newFixture(t)
	f.start("")
	stalled := f.open("/log?follow=true")
	// Two such replies are more than all the buffers on the way hold.
	big := strings.Repeat("x", 6<<20)
	f.team(big, scripted.Says(big))
	f.Await("s", v1alpha1.PhaseSucceeded)

	// A stop that had to wait for the reader would run out of time, and fail.
	cluster.RestartOperator(t)
	body, _ := io.ReadAll(stalled)
	assert.NotContains(t, string(body[max(len(body)-200, 0):]), `"status":"Success"`, "the reader was meant to be behind")
}

func TestOneNamespaceCannotTakeEveryLog(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	f.start("")
	other.start("")
	for range 128 {
		f.open("/log?follow=true")
	}
	f.api.Patience = 0
	_, err := collect(f.api.Records(f.ctx, f.key(), transcript.Query{}))
	assert.True(t, apierrors.IsTooManyRequests(err), err)
	assert.Empty(t, other.records(transcript.Query{}))

	f.patch(`{"cancel": true}`)
	f.api.Patience = patience
	assert.Empty(t, f.records(transcript.Query{}), "a reader gets the place that another has left")
}

// open returns a response once the server is at work on it.
func (f *fixture) open(subresource string) io.Reader {
	f.t.Helper()
	body, err := f.raw(f.path(subresource)).Stream(f.ctx)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = body.Close() })
	lines := bufio.NewReader(body)
	_, err = lines.ReadString('\n')
	require.NoError(f.t, err)
	return lines
}

// foreignJournal starts a Session that has no Rig, and writes its journal as
// another replica would.
func (f *fixture) foreignJournal() (write func(...event.Event)) {
	f.start("")
	var last int64
	encode := func(events ...event.Event) (lines [][]byte) {
		for _, e := range events {
			last++
			line, err := event.Record{Sequence: last, Time: time.Now(), Event: e}.MarshalJSON()
			require.NoError(f.t, err)
			lines = append(lines, line)
		}
		return lines
	}
	writer, err := cluster.Store().Create(f.ctx, f.journalID(), "", encode(event.SessionStarted{}))
	require.NoError(f.t, err)
	return func(events ...event.Event) {
		after := last
		require.NoError(f.t, writer.Append(f.ctx, after, encode(events...)))
	}
}

// typist is a Chat Completions server that sends each word as it is given one.
func typist(t *testing.T, words <-chan string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case <-t.Context().Done():
				return
			case word, more := <-words:
				if !more {
					_, _ = fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
					return
				}
				_, _ = fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%q}}]}`+"\n\n", word)
				_ = http.NewResponseController(w).Flush()
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// cuttable is a transport whose latest response can be cut off.
type cuttable struct {
	next     http.RoundTripper
	requests atomic.Int64
	body     io.Closer
}

func (c *cuttable) wrap(next http.RoundTripper) http.RoundTripper {
	c.next = next
	return c
}

func (c *cuttable) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		c.requests.Add(1)
		c.body = response.Body
	}
	return response, err
}

func (c *cuttable) cut() { _ = c.body.Close() }
