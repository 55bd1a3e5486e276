//go:build postgres

package scaling

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore/pgtest"
)

const (
	patience = 2 * time.Minute
	tick     = 200 * time.Millisecond

	systemNamespace  = "rigger-system"
	noticeAnnotation = "rigger.dev/notice"
)

// fleet is a control plane, a PostgreSQL server and the managers.
type fleet struct {
	*devcluster.Cluster
	dir      string
	postgres *pgtest.Server
	// store is the test's own connection to the managers' database.
	store *sqlstore.Store
}

// startFleet runs three managers, with room for every Session at once.
func startFleet(t testing.TB) *fleet {
	t.Helper()
	logf.SetLogger(logr.Discard())
	f := &fleet{dir: t.TempDir(), postgres: pgtest.Start(t)}
	var err error
	f.Cluster, err = devcluster.Start(t.Context(), devcluster.Options{
		Dir: f.dir, Replicas: 3, Store: f.postgres.URL(), Args: []string{"--max-running=3000", "--max-running-per-namespace=3000"},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, f.Stop())
		if t.Failed() {
			f.showLogs(t)
		}
	})
	f.store, err = sqlstore.Open(t.Context(), f.postgres.URL())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.store.Close()) })
	return f
}

func (f *fleet) showLogs(t testing.TB) {
	const lastBytes = 4 << 10
	paths, _ := filepath.Glob(filepath.Join(f.dir, "manager-*.log"))
	for _, path := range paths {
		log, _ := os.ReadFile(path)
		t.Logf("%s ends with:\n%s", filepath.Base(path), log[max(0, len(log)-lastBytes):])
	}
}

// reinstall replaces the managers with others.
func (f *fleet) reinstall(t *testing.T, opts devcluster.Options) {
	t.Helper()
	require.NoError(t, f.Operator.Stop())
	opts.Dir = f.dir
	operator, err := devcluster.RunOperator(t.Context(), f.ControlPlane, opts)
	require.NoError(t, err)
	f.Operator = operator
}

// notice is the part of a Lease's notice that docs/scaling.md describes.
type notice struct {
	Plan    struct{ Members []string }
	Drained bool
	Load    struct{ Running int }
}

// awaitNotices waits until the replicas' notices, by name, pass a check.
func (f *fleet) awaitNotices(t testing.TB, check func(*assert.CollectT, map[string]notice)) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var leases coordinationv1.LeaseList
		require.NoError(c, f.Client.List(t.Context(), &leases, client.InNamespace(systemNamespace)))
		notices := map[string]notice{}
		for _, lease := range leases.Items {
			var n notice
			require.NoError(c, json.Unmarshal([]byte(lease.Annotations[noticeAnnotation]), &n))
			notices[lease.Name] = n
		}
		check(c, notices)
	}, patience, tick)
}

// awaitMembers waits until these managers all plan for themselves and no other.
func (f *fleet) awaitMembers(t testing.TB, managers ...*devcluster.Manager) {
	t.Helper()
	var names []string
	for _, m := range managers {
		names = append(names, m.Name)
	}
	f.awaitNotices(t, func(c *assert.CollectT, notices map[string]notice) {
		for _, name := range names {
			require.ElementsMatch(c, names, notices[name].Plan.Members)
		}
	})
}

// resize returns once n managers run and have settled.
func (f *fleet) resize(t testing.TB, n int) {
	t.Helper()
	require.NoError(t, f.Scale(t.Context(), n))
	f.awaitNotices(t, func(c *assert.CollectT, notices map[string]notice) {
		require.Len(c, notices, n)
		for _, each := range notices {
			require.Len(c, each.Plan.Members, n)
			require.True(c, each.Drained)
		}
	})
}

// awaitRunning returns each replica's running Sessions once they add up to total.
func (f *fleet) awaitRunning(t *testing.T, total int) map[string]int {
	t.Helper()
	running := map[string]int{}
	f.awaitNotices(t, func(c *assert.CollectT, notices map[string]notice) {
		sum := 0
		for name, n := range notices {
			running[name], sum = n.Load.Running, sum+n.Load.Running
		}
		require.Equal(c, total, sum)
	})
	return running
}

// journals returns how many records each journal has.
func (f *fleet) journals(t *testing.T) map[string]int64 {
	t.Helper()
	lengths := map[string]int64{}
	for info, err := range f.store.List(t.Context()) {
		require.NoError(t, err)
		lengths[info.Name] = info.Sequence
	}
	return lengths
}
