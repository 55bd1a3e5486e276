package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

func TestSIGTERMLetsACallInFlightFinish(t *testing.T) {
	gate := scripted.NewGate()
	n := newTenant(t, cluster.ControlPlane, gate.Then(scripted.Says("Done.")))
	n.create(n.loop("lead"), n.rig("lead"), n.session("run"))
	gate.AwaitArrived(t, 1)

	manager := cluster.Managers()[0]
	const stopping = "Stopping and waiting for non leader election runnables"
	stops := strings.Count(readLog(t, manager), stopping)
	require.NoError(t, manager.Signal(syscall.SIGTERM))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		require.Greater(t, strings.Count(readLog(t, manager), stopping), stops)
	}, patience, tick)
	gate.Open()
	<-manager.Exited()
	restart(t, manager)

	assert.Equal(t, "Done.", n.await("run", v1alpha1.PhaseSucceeded).Status.Output)
	assert.Equal(t, 1, n.model.Calls())
}

func TestSessionGoesOnAfterSIGKILL(t *testing.T) {
	gate := scripted.NewGate()
	n := newTenant(t, cluster.ControlPlane, scripted.BySystem(map[string]scripted.Script{
		"You are lead":   scripted.Steps(scripted.Does(scripted.Start("worker", "Work.")), gate.Then(scripted.Says("Done."))),
		"You are worker": scripted.Says("Worked."),
	}))
	n.create(n.loop("worker"), n.loop("lead", "worker"), n.rig("lead", "worker"), n.session("run"))
	gate.AwaitArrived(t, 1)

	manager := cluster.Managers()[0]
	require.NoError(t, manager.Kill())
	gate.Open()
	restart(t, manager)

	assert.EqualValues(t, 1, n.await("run", v1alpha1.PhaseSucceeded).Status.Quota.Used)
	assert.Equal(t, 4, n.model.Calls(), "only the call in flight is sent again")
}

func TestSecondReplicaOnSQLiteIsRefused(t *testing.T) {
	assert.ErrorContains(t, cluster.Scale(t.Context(), 2), "PostgreSQL")
	require.NoError(t, cluster.Scale(t.Context(), 1))
}

func TestAnotherInstallationsStoreIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	store, err := sqlstore.Open(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, store.Bind(t.Context(), "elsewhere", false))
	require.NoError(t, store.Close())

	_, err = cluster.Run(t.Context(), devcluster.Path("bin", "manager"), "--store="+path,
		"--health-probe-bind-address=0", "--metrics-bind-address=0", "--webhook-host=127.0.0.1")
	assert.ErrorContains(t, err, "start once with --adopt-store")
}

func restart(t *testing.T, manager *devcluster.Manager) {
	t.Helper()
	require.NoError(t, manager.Start(t.Context()))
	require.NoError(t, cluster.AwaitWebhooks(t.Context()))
}

func readLog(t require.TestingT, manager *devcluster.Manager) string {
	log, err := os.ReadFile(manager.LogPath())
	require.NoError(t, err)
	return string(log)
}
