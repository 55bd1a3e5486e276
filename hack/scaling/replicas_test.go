//go:build postgres

package scaling

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/event"
)

const sessions = 300

func TestReplicas(t *testing.T) {
	f := startFleet(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"others take over after SIGKILL", f.kill},
		{"a replica that restarts at once takes its own back", f.killAndRestart},
		{"others take over from a frozen replica", f.freeze},
		{"a woken replica spares journals that nobody has claimed", f.freezeUnclaimed},
		{"Leases that are out of reach for a time repeat no call", f.loseLeases},
		{"scaling from 1 to 3 to 2 repeats no call", f.scale},
		{"a rolling restart repeats no call", f.roll},
		{"a database outage parks Sessions", f.outage},
		{"one replica follows the transcripts of all", f.transcripts},
		{"each replica takes a third", f.spread},
		{"Sessions move from SQLite and share a small ceiling", f.migrate},
	} {
		f.resize(t, 3)
		if !t.Run(test.name, test.run) {
			return
		}
	}
}

func (f *fleet) kill(t *testing.T) {
	b, victim := f.hold(t, sessions), f.Managers()[0]
	share := f.awaitRunning(t, sessions)[victim.Name]
	require.NoError(t, victim.Kill())
	killedAt := time.Now()

	repeats, writes := b.finish()
	t.Logf("its %d Sessions had finished %.1f s after the kill", share, time.Since(killedAt).Seconds())
	assert.Positive(t, repeats)
	assert.LessOrEqual(t, repeats, 2*share, "only its calls in flight are sent again")
	assert.Equal(t, 2*sessions, writes)
	require.NoError(t, victim.Start(t.Context()))
}

func (f *fleet) killAndRestart(t *testing.T) {
	b, victim := f.hold(t, sessions), f.Managers()[1]
	b.advance(2) // The kill falls among commits.
	require.NoError(t, victim.Kill())
	require.NoError(t, victim.Start(t.Context()))
	b.finish()
}

func (f *fleet) freeze(t *testing.T) {
	b, victim := f.hold(t, sessions), f.Managers()[0]
	suspend(t, victim)
	frozenAt := time.Now()

	repeats, writes := b.finish()
	t.Logf("its Sessions had finished %.1f s after the freeze", time.Since(frozenAt).Seconds())
	assert.Positive(t, repeats)
	assert.Equal(t, 2*sessions, writes)
	f.wakeInVain(t, b, victim)
}

// The database would take these writes: nobody has claimed the journals.
func (f *fleet) freezeUnclaimed(t *testing.T) {
	b, victim := f.hold(t, sessions/5), f.Managers()[0]
	share := f.awaitRunning(t, b.size)[victim.Name]
	// A peer that is still draining keeps the others from taking over calls in flight.
	draining := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: systemNamespace, Name: "draining", Labels: map[string]string{"rigger.dev/replica": "true"},
			Annotations: map[string]string{noticeAnnotation: fmt.Sprintf(`{"store": {"id": %q, "shared": true}, "leaving": true}`, f.store.ID())},
		},
		Spec: coordinationv1.LeaseSpec{LeaseDurationSeconds: new(int32(3600))},
	}
	require.NoError(t, f.Client.Create(t.Context(), draining))
	suspend(t, victim)
	b.advance(stages)
	f.awaitMembers(t, f.Managers()[1:]...)
	b.awaitReason(string(v1alpha1.PhaseSucceeded), b.size-share)

	f.wakeInVain(t, b, victim)
	require.NoError(t, f.Client.Delete(t.Context(), draining))
	b.finish()
}

// suspend returns once the process has stopped, which a signal alone does not ensure.
func suspend(t *testing.T, manager *devcluster.Manager) {
	t.Helper()
	require.NoError(t, manager.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	_, err := syscall.Wait4(manager.PID(), &status, syscall.WUNTRACED, nil)
	require.NoError(t, err)
	require.True(t, status.Stopped())
}

// wakeInVain wakes a replica for which answers are waiting, and checks that by the
// time it has rejoined it has written nothing and called nobody.
func (f *fleet) wakeInVain(t *testing.T, b *batch, frozen *devcluster.Manager) {
	t.Helper()
	journals, versions := f.journals(t), b.versions()
	calls, _ := b.calls()
	require.NoError(t, frozen.Signal(syscall.SIGCONT))
	f.awaitMembers(t, f.Managers()...)

	after, _ := b.calls()
	assert.Equal(t, calls, after)
	assert.Equal(t, journals, f.journals(t))
	assert.Equal(t, versions, b.versions())
}

// Taking away the right to Leases is to the replicas an outage of the API server,
// in which the test can still reach it.
func (f *fleet) loseLeases(t *testing.T) {
	b := f.hold(t, sessions/5)
	b.awaitReason(string(v1alpha1.PhaseRunning), b.size)
	var binding rbacv1.RoleBinding
	require.NoError(t, f.Client.Get(t.Context(), client.ObjectKey{Namespace: systemNamespace, Name: "rigger-own-namespace-role"}, &binding))
	subjects := binding.Subjects
	binding.Subjects = nil
	require.NoError(t, f.Client.Update(t.Context(), &binding))
	require.Eventually(t, func() bool { return f.total(t, "rigger_sessions") == 0 }, patience, 2*tick, "a replica still owns Sessions")

	journals := f.journals(t)
	b.advance(1)
	_, err := f.Kubectl(t.Context(), "--namespace", b.namespace, "label", "sessions", "--all", "edited=meanwhile")
	require.NoError(t, err)
	assert.Equal(t, journals, f.journals(t))

	binding.Subjects = subjects
	require.NoError(t, f.Client.Update(t.Context(), &binding))
	b.awaitHeld()
	b.finishWithNoRepeat()
}

func (f *fleet) scale(t *testing.T) {
	f.resize(t, 1)
	b := f.hold(t, sessions)
	require.NoError(t, f.Scale(t.Context(), 3))
	f.awaitMembers(t, f.Managers()...)
	b.advance(1)
	b.awaitHeld()
	for name, running := range f.awaitRunning(t, sessions*4/5) {
		assert.Positive(t, running, name)
	}

	f.stopAmidCalls(t, b, 2)
	f.resize(t, 2)
	b.finishWithNoRepeat()
}

func (f *fleet) roll(t *testing.T) {
	b := f.hold(t, sessions)
	for i, manager := range f.Managers() {
		f.stopAmidCalls(t, b, i)
		require.NoError(t, manager.Start(t.Context()))
		b.awaitHeld()
	}
	b.finishWithNoRepeat()
}

// stopAmidCalls lets the calls in flight end only once the others own the Sessions
// of the manager that is stopping.
func (f *fleet) stopAmidCalls(t *testing.T, b *batch, i int) {
	t.Helper()
	manager, stopped := f.Managers()[i], make(chan error, 1)
	go func() { stopped <- manager.Stop() }()
	f.awaitMembers(t, slices.Delete(f.Managers(), i, i+1)...)
	require.Empty(t, stopped, "it did not wait for its calls")
	b.advance(1)
	require.NoError(t, <-stopped)
}

func (f *fleet) outage(t *testing.T) {
	b := f.hold(t, sessions)
	f.postgres.Crash()
	b.advance(stages)
	b.awaitReason(v1alpha1.ReasonStoreUnavailable, b.size)

	// Managers that start now must admit and park new Sessions too.
	require.NoError(t, f.Scale(t.Context(), 0))
	f.resize(t, 3)
	b.add(10)
	b.awaitReason(v1alpha1.ReasonStoreUnavailable, b.size)

	f.postgres.Restart()
	_, writes := b.finish()
	assert.Equal(t, 2*b.size, writes)
}

// The API server reuses its connection to one replica, or else spreads the reads
// over all. Either way, most reach a replica that does not run the Session.
func (f *fleet) transcripts(t *testing.T) {
	require.NoError(t, f.AwaitTranscripts(t.Context()))
	reader, err := transcript.NewClient(f.Config)
	require.NoError(t, err)
	b := f.hold(t, 30)
	begun, lengths := make(chan struct{}, b.size), make([]chan int64, b.size)
	for i := range b.size {
		lengths[i] = make(chan int64, 1)
		go func() {
			defer close(lengths[i])
			key := client.ObjectKey{Namespace: b.namespace, Name: fmt.Sprint("run-", i)}
			for record, err := range reader.Records(t.Context(), key, transcript.Query{Follow: true}) {
				if !assert.NoError(t, err) || record.Sequence == 1 {
					begun <- struct{}{}
				}
				if _, ended := record.Event.(event.SessionEnded); ended {
					lengths[i] <- record.Sequence
				}
			}
		}()
	}
	for range b.size {
		<-begun
	}
	b.finishWithNoRepeat()
	journals := f.journals(t)
	for i := range b.size {
		assert.Equal(t, journals[fmt.Sprint(b.namespace, "/run-", i)], <-lengths[i])
	}
}

// UIDs are random, so a fair hash would miss 20% in one run of 25 with 300
// Sessions. With 900 it does in one of 15,000.
func (f *fleet) spread(t *testing.T) {
	b := f.hold(t, 3*sessions)
	running := f.awaitRunning(t, b.size)
	t.Log(running)
	for name, share := range running {
		assert.InEpsilon(t, sessions, share, 0.2, name)
	}
	b.finishWithNoRepeat()
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		var all v1alpha1.SessionList
		require.NoError(c, f.Client.List(t.Context(), &all))
		assert.EqualValues(c, len(all.Items), f.total(t, "rigger_sessions"), "each Session is counted once")
	}, patience, tick)
}

func (f *fleet) migrate(t *testing.T) {
	f.reinstall(t, devcluster.Options{})
	b := f.hold(t, 30)
	file, backup := filepath.Join(f.dir, "journal.db"), filepath.Join(t.TempDir(), "backup.db")
	manager := devcluster.Path("bin", "manager")
	_, err := f.Run(t.Context(), manager, "backup-store", file, backup)
	require.NoError(t, err)
	require.NoError(t, f.Managers()[0].Kill())

	var database string
	for _, source := range []string{backup, file} {
		database = f.postgres.NewDatabase(t)
		out, err := f.Run(t.Context(), manager, "copy-store", source, database)
		require.NoError(t, err)
		assert.Contains(t, out, "30 journals")
	}
	f.reinstall(t, devcluster.Options{Replicas: 3, Store: database, Args: []string{"--max-running-per-namespace=2"}})
	b.finish()

	limited := f.newBatch(t)
	limited.latency = 5 * time.Millisecond
	limited.advance(stages)
	limited.add(30)
	limited.finishWithNoRepeat()
	_, peak := limited.calls()
	assert.LessOrEqual(t, peak, 2)
}
