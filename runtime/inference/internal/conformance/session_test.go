package conformance

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/view"
)

// runSession runs a lead and its worker, both on the provider's client.
func runSession(t *testing.T, p provider, model *scripted.Model) (view.Session, error) {
	t.Helper()
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()

	client := p.at(t, endpoint.Endpoint{Token: endpoint.StaticToken(key), Transport: inMemory{model}})
	lead, err := loop.Define(loop.WithName("lead"), loop.WithInference(client, inference.Model{Name: "lead"}), loop.WithDelegates("worker"))
	require.NoError(t, err)
	worker, err := loop.Define(loop.WithName("worker"), loop.WithInference(client, inference.Model{Name: "worker"}))
	require.NoError(t, err)
	team, err := rig.Define(rig.WithLoops(lead, worker), rig.WithPrimers("lead"), rig.WithSessionStore(store))
	require.NoError(t, err)
	return team.Run(t.Context(), "Go.")
}

func TestSessionWaitsOutARateLimitAndSpendsNoQuotaOnIt(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		synctest.Test(t, func(t *testing.T) {
			reopens := time.Now().Add(time.Minute)
			session, err := runSession(t, p, scripted.New(func(_ context.Context, req scripted.Request) (inference.Reply, error) {
				switch {
				case req.Model.Name == "worker" && time.Now().Before(reopens):
					return inference.Reply{}, &inference.Error{Kind: transient, RetryAfter: time.Minute, Err: errors.New("slow down")}
				case req.Model.Name == "worker":
					return scripted.Say("done")
				case req.Step() == 0:
					reply, err := scripted.Do(scripted.Start("worker", "Work."))
					reply.Message.Opaque = "signed"
					return reply, err
				}
				return scripted.Say(req.Messages[1].Opaque + " and " + req.Responses()[0])
			}))
			require.NoError(t, err)
			assert.Equal(t, "signed and done", session.Output)
			assert.Equal(t, 1, session.QuotaUsed)
			assert.EqualValues(t, 4, session.Usage.ModelCalls)
		})
	})
}

func TestSessionWithAWrongKeyFailsAtOnceAndSaysSo(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		session, err := runSession(t, p, scripted.New(scripted.Says("hi"), scripted.WithKey("another")))
		require.Error(t, err)
		assert.Equal(t, event.ReasonModelError, session.Reason)
		assert.Contains(t, session.Message, "HTTP 401 Unauthorized: incorrect API key; check the API key")
		assert.EqualValues(t, 1, session.Usage.ModelCalls)
	})
}
