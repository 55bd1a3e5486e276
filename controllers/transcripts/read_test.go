package transcripts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestAFinishedSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	long := strings.Repeat("<b>é\x1b\n", 20_000)
	f.team(long, scripted.Says("Worked."))
	f.start("")
	status := f.Await("s", v1alpha1.PhaseSucceeded).Status
	all := f.records(transcript.Query{})
	got, err := f.api.Get(f.ctx, f.key())
	require.NoError(t, err)
	require.Len(t, got.Session.Agents, 2)
	worker := got.Session.Agents[1].ID

	t.Run("has every record", func(t *testing.T) {
		stored, err := collect(session.Records(f.ctx, cluster.Store(), f.journalID(), 1))
		require.NoError(t, err)
		assert.Len(t, all, int(status.Journal.Sequence))
		assert.Equal(t, stored, all[1:])
	})
	t.Run("pages", func(t *testing.T) {
		var paged []event.Record
		for page := range slices.Chunk(all, 5) {
			assert.Equal(t, page, f.records(transcript.Query{After: int64(len(paged)), Limit: 5}))
			paged = append(paged, page...)
		}
		assert.Empty(t, f.records(transcript.Query{After: int64(len(all))}))
		body, err := f.raw(f.path("/log?limit=2")).DoRaw(f.ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(string(body), `"seq":`))
	})
	t.Run("picks an agent", func(t *testing.T) {
		want := slices.DeleteFunc(slices.Clone(all), func(r event.Record) bool { return r.Agent != worker })
		require.NotEmpty(t, want)
		assert.Equal(t, want, f.records(transcript.Query{Agent: worker}))
		assert.Equal(t, want, f.records(transcript.Query{Agent: worker, Follow: true}))
	})
	t.Run("ends a follow that begins past its end", func(t *testing.T) {
		assert.Empty(t, f.records(transcript.Query{After: int64(len(all)), Follow: true}))
	})
	t.Run("has a state without answers", func(t *testing.T) {
		want, err := session.Inspect(f.ctx, cluster.Store(), f.journalID())
		require.NoError(t, err)
		want.Output, want.Agents[0].Answer, want.Agents[1].Answer, want.Refusals, want.AcceptedMessages = "", "", "", nil, nil
		assert.Equal(t, want, got.Session)
		assert.Positive(t, got.Session.Agents[1].Usage.InputTokens)
	})
	t.Run("has uncut answers", func(t *testing.T) {
		require.True(t, status.OutputTruncated)
		answer, err := f.api.Answer(f.ctx, f.key(), "")
		require.NoError(t, err)
		assert.Equal(t, long, answer)
		answer, err = f.api.Answer(f.ctx, f.key(), worker)
		require.NoError(t, err)
		assert.Equal(t, "Worked.", answer)
		_, err = f.api.Answer(f.ctx, f.key(), "nobody")
		assert.True(t, apierrors.IsNotFound(err), err)
	})
	t.Run("is not mistaken for its namesake", func(t *testing.T) {
		_, err := collect(f.api.Records(f.ctx, f.key(), transcript.Query{UID: "another"}))
		assert.True(t, apierrors.IsNotFound(err), err)
	})
	t.Run("says when its journal is lost", func(t *testing.T) {
		require.NoError(t, cluster.Store().Delete(f.ctx, f.journalID()))
		_, err := f.api.Get(f.ctx, f.key())
		assert.True(t, apierrors.IsGone(err), err)
		_, err = collect(f.api.Records(f.ctx, f.key(), transcript.Query{}))
		assert.True(t, apierrors.IsGone(err), err)
	})
}

func TestAFailedSessionShowsWhy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.solo("") // With no script, the model refuses.
	f.start("")
	f.Await("s", v1alpha1.PhaseFailed)

	got, err := f.api.Get(f.ctx, f.key())
	require.NoError(t, err)
	assert.Equal(t, view.Failed, got.Session.Phase)
	records := f.records(transcript.Query{})
	assert.Equal(t, event.SessionEnded{Reason: event.ReasonModelError, Message: got.Session.Message}, records[len(records)-1].Event)
}

func TestAnApprovalHasItsFullArgumentsAndHeadersStayPrivate(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	call := scripted.Call("echo", scripted.Args{"text": strings.Repeat("x", 300_000)})
	f.Script(scripted.Does(call))
	server := mcptest.Start(t, map[string]mcptest.Tool{"echo": mcptest.Echo})
	f.solo(`mcpServers: [{name: tools, url: "` + server.URL + `", headers: [{name: X-Team, value: ` + headerValue + `}], tools: [{name: echo, approval: Always}]}]`)
	f.start("")
	require.True(t, f.Await("s", v1alpha1.PhaseAwaitingApproval).Status.PendingApprovals[0].ArgumentsTruncated)

	got, err := f.api.Get(f.ctx, f.key())
	require.NoError(t, err)
	require.Len(t, got.Session.Approvals, 1)
	assert.Equal(t, call.Arguments, got.Session.Approvals[0].Arguments)

	origin, err := session.ReadOrigin(f.ctx, cluster.Store(), f.journalID())
	require.NoError(t, err)
	require.Contains(t, origin.Source, headerValue)
	for _, subresource := range []string{"", "/log"} {
		body, err := f.raw(f.path(subresource)).DoRaw(f.ctx)
		require.NoError(t, err)
		assert.NotContains(t, string(body), headerValue)
	}
}

func TestASessionThatHasNotStartedIsEmpty(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.start("")

	got, err := f.api.Get(f.ctx, f.key())
	require.NoError(t, err)
	assert.Equal(t, view.Session{Phase: "Pending"}, got.Session)
	assert.Empty(t, f.records(transcript.Query{}))
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, err := f.api.Get(f.ctx, f.key())
	assert.True(t, apierrors.IsNotFound(err), err)
	_, err = f.api.Get(f.ctx, types.NamespacedName{Namespace: f.Namespace, Name: "../secrets"})
	require.ErrorContains(t, err, "is not the namespace and name of a Session")

	f.start("")
	for uri, want := range map[string]string{
		f.path("/log?after=-1"):          `after is "-1"`,
		f.path("/log?limit=1e99"):        `limit is "1e99"`,
		f.path("/log?follow=yes"):        `follow is "yes"`,
		f.path("_"):                      "is not the namespace and name of a Session",
		transcript.Path + "/transcripts": "list Sessions",
	} {
		assert.ErrorContains(t, f.raw(uri).Do(f.ctx).Error(), want)
	}
}
