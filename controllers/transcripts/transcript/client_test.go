package transcript_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
)

// These tests are of faults that a real server cannot be made to show on cue.

var key = types.NamespacedName{Namespace: "default", Name: "s"}

func newClient(t *testing.T, server *httptest.Server) *transcript.Client {
	t.Cleanup(server.Close)
	c, err := transcript.NewClient(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return c
}

func TestAPageThatIsCutMidLineGoesOnWithTheSameSession(t *testing.T) {
	queries := make(chan transcript.Query, 3)
	c := newClient(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, err := transcript.ParseQuery(r.URL.Query())
		assert.NoError(t, err)
		queries <- query
		line, err := transcript.EncodeLine(event.Record{Sequence: query.After + 1, Event: event.ToolsRequested{}})
		assert.NoError(t, err)
		w.Header().Set(transcript.UIDHeader, "uid")
		_, _ = fmt.Fprintf(w, "%s\n%s", line, line[:20])
	})))

	var sequences []int64
	for record, err := range c.Records(t.Context(), key, transcript.Query{After: 7, Limit: 3}) {
		require.NoError(t, err)
		sequences = append(sequences, record.Sequence)
	}
	assert.Equal(t, []int64{8, 9, 10}, sequences)
	assert.Equal(t, transcript.Query{After: 7, Limit: 3}, <-queries)
	assert.Equal(t, transcript.Query{After: 8, Limit: 2, UID: "uid"}, <-queries)
}

func TestPatienceEndsWhileTheStoreIsDown(t *testing.T) {
	var requests atomic.Int64
	c := newClient(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprintln(w, "\n"+`{"kind":"Status","status":"Failure","reason":"ServiceUnavailable","code":503}`)
	})))
	c.Patience = 100 * time.Millisecond

	var last error
	for _, last = range c.Records(t.Context(), key, transcript.Query{}) {
		require.Error(t, last)
	}
	assert.True(t, apierrors.IsServiceUnavailable(last), last)
	assert.Greater(t, requests.Load(), int64(1))
}

func TestAFollowGivesUpOnLastingFaults(t *testing.T) {
	for want, server := range map[string]*httptest.Server{
		transcript.ErrNotInstalled.Error(): httptest.NewServer(http.NotFoundHandler()),
		"certificate":                      httptest.NewTLSServer(http.NotFoundHandler()),
	} {
		var last error
		for _, last = range newClient(t, server).Records(t.Context(), key, transcript.Query{Follow: true}) {
			require.Error(t, last)
		}
		assert.ErrorContains(t, last, want)
	}
}
