package sessions_test

import (
	"context"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a/a2atest"
)

// waitingRemote returns once Session "s" is idle, and so unloaded, with a remote
// task that waits for more input.
func waitingRemote(t *testing.T) (*team, *v1alpha1.Session, *a2atest.Server) {
	t.Helper()
	remote := a2atest.Start(t, func(context.Context, a2atest.Message) a2atest.Reply {
		return a2atest.Reply{State: sdk.TaskStateInputRequired, Status: "Which cluster?"}
	}, a2atest.Options{})
	m := newTeam(t, fanOut(1), worked)
	m.apply("Loop", "worker", "{remote: {url: '"+remote.URL+"'}}")
	m.start("s", "interactive: true")
	return m, m.await("s", v1alpha1.PhaseIdle), remote
}

func awaitCancelledTask(t *testing.T, remote *a2atest.Server) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{remote.Messages()[0].TaskID}, remote.Cancelled())
	}, patience, tick)
}

func TestDeletingAnUnloadedSessionCancelsItsRemoteTask(t *testing.T) {
	t.Parallel()
	m, s, remote := waitingRemote(t)
	require.NoError(t, m.Client.Delete(t.Context(), s))
	awaitCancelledTask(t, remote)
	awaitNoJournal(t, s)
	assert.Equal(t, 2, m.Model.Calls())
}

func TestTheSweepCancelsARemoteTask(t *testing.T) {
	m, s, remote := waitingRemote(t)
	cluster.StopOperator(t)
	require.NoError(t, m.Client.Delete(t.Context(), s))
	restartWith(t, func(o *sessions.Options) { o.SweepGrace = 200 * time.Millisecond })
	awaitCancelledTask(t, remote)
	awaitNoJournal(t, s)
}
