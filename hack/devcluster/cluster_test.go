//go:build postgres

package devcluster_test

import (
	"io"
	"net/http"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore/pgtest"
)

func TestWebhooksAreSpreadOverTheLiveReplicas(t *testing.T) {
	logf.SetLogger(logr.Discard())
	cluster, err := devcluster.Start(t.Context(), devcluster.Options{Dir: t.TempDir(), Replicas: 3, Store: pgtest.Start(t).URL()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	managers := cluster.Managers()

	// Calls at once make the API server open further connections.
	admitMany := func() error {
		var calls errgroup.Group
		for range 24 {
			calls.Go(func() error {
				loop := &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "loop"}}
				return cluster.Client.Create(t.Context(), loop, client.DryRunAll)
			})
		}
		return calls.Wait()
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		require.NoError(t, admitMany())
		for _, manager := range managers {
			assert.True(t, hasAdmitted(t, manager), manager.Name)
		}
	}, time.Minute, 50*time.Millisecond)

	require.NoError(t, managers[0].Kill())
	require.NoError(t, managers[1].Signal(syscall.SIGSTOP))
	require.EventuallyWithT(t, func(t *assert.CollectT) { require.NoError(t, admitMany()) }, time.Minute, 50*time.Millisecond)

	require.NoError(t, managers[1].Signal(syscall.SIGCONT))
	require.NoError(t, managers[1].AwaitReady(t.Context()))
	require.NoError(t, cluster.Scale(t.Context(), 2))
	assert.NoError(t, admitMany(), "the woken replica is the only one left")
}

var admitted = regexp.MustCompile(`(?m)^controller_runtime_webhook_requests_total\{code="200".*\} [1-9]`)

func hasAdmitted(t require.TestingT, manager *devcluster.Manager) bool {
	response, err := http.Get(manager.MetricsURL())
	require.NoError(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return admitted.Match(metrics)
}
