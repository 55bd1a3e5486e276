package replicas

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/runtime/journal"
)

var record = [][]byte{[]byte("{}")}

// appendLater appends a second record to a journal, and reports how that ended.
func appendLater(t *testing.T, w journal.Writer) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- w.Append(t.Context(), 1, record) }()
	return outcome
}

func TestReplicasSplitTheSessionsAndTheCeilings(t *testing.T) {
	in := newInstallation(t)
	all := []*process{in.start("a", database, long), in.start("b", database, long), in.start("c", database, long)}
	in.awaitSplit(all...)
	for _, p := range all {
		assert.Equal(t, 4, p.Portion(roomy.Running, ""))
		assert.NoError(t, p.Ready(nil))
	}
}

func TestANewReplicaWaitsForTheDrainAndKeepsWithinTheCeilings(t *testing.T) {
	in := newInstallation(t)
	a := in.start("a", database, long)
	in.awaitSplit(a)
	finish := a.work(t, 10)

	b := in.start("b", database, long)
	in.await("b has a share", func() bool { return b.share() > 0 })
	assert.False(t, b.Settled())
	assert.Equal(t, 2, b.Portion(roomy.Running, ""))
	assert.Equal(t, 2, b.Portion(roomy.PerNamespace, "a"))
	assert.Equal(t, 6, b.Portion(roomy.PerNamespace, "other"))

	finish()
	in.awaitSplit(a, b)
	assert.Equal(t, 6, b.Portion(roomy.Running, ""))
}

func TestALeavingReplicaHoldsItsLeaseAndWritesUntilItHasDrained(t *testing.T) {
	in := newInstallation(t)
	a, b := in.start("a", database, long), in.start("b", database, long)
	in.awaitSplit(a, b)
	w, err := a.Guard().Create(t.Context(), "s", "", record)
	require.NoError(t, err)
	finish := a.work(t, 3)

	a.stop()
	in.await("b owns all", func() bool { return b.share() == sample })
	assert.Zero(t, a.share())
	assert.False(t, b.Settled())
	assert.Equal(t, 9, b.Portion(roomy.Running, ""))
	require.NoError(t, w.Append(t.Context(), 1, record))

	finish()
	require.NoError(t, a.wait(t))
	assert.Equal(t, []string{"b"}, in.leases())
	in.awaitSplit(b)
}

func TestASilentReplicaIsEvictedWritesNothingAndRejoins(t *testing.T) {
	in := newInstallation(t)
	a, b := in.start("a", database, short), in.start("b", database, long)
	in.awaitSplit(a, b)
	w, err := a.Guard().Create(t.Context(), "s", "", record)
	require.NoError(t, err)

	a.cutOff.Store(true)
	in.await("b owns all", func() bool { return b.share() == sample })
	assert.Zero(t, a.share(), "a gives up before b takes over")
	assert.Equal(t, []string{"b"}, in.leases())
	outcome := appendLater(t, w)

	a.cutOff.Store(false)
	require.ErrorIs(t, <-outcome, journal.ErrFenced)
	in.awaitSplit(a, b)
	assert.Positive(t, a.aborts.Load())
	require.ErrorIs(t, w.Append(t.Context(), 1, record), journal.ErrFenced, "rejoining revives no writer")
}

func TestAnOutageOfTheAPIServerHoldsWritesAndAbortsNothing(t *testing.T) {
	in := newInstallation(t)
	a, b := in.start("a", database, short), in.start("b", database, long)
	in.awaitSplit(a, b)
	w, err := a.Guard().Create(t.Context(), "s", "", record)
	require.NoError(t, err)
	tenure := a.standing.Load().tenure

	b.cutOff.Store(true)
	a.cutOff.Store(true)
	in.await("the Lease is past its time", func() bool { return tenure.doubt() > short/2 })
	assert.Zero(t, a.share())
	outcome, changed := appendLater(t, w), a.Changed()

	b.cutOff.Store(false)
	in.awaitRequests(b, 2)
	assert.Empty(t, outcome)
	a.cutOff.Store(false)
	require.NoError(t, <-outcome)
	<-changed
	in.awaitSplit(a, b)
	assert.Zero(t, a.aborts.Load())
}

func TestACommitThatOutlastsTheTenureStartsNoCall(t *testing.T) {
	ended := make(chan struct{})
	held := newTenure(ended)
	held.extend(time.Now().Add(long))
	assert.ErrorIs(t, held.within(t.Context(), func() error { close(ended); return nil }), journal.ErrFenced)
}

func TestAReplicaThatStaysCutOffAbortsItsCalls(t *testing.T) {
	in := newInstallation(t)
	a := in.start("a", database, time.Second)
	in.awaitSplit(a)
	a.cutOff.Store(true)
	in.await("an abort", func() bool { return a.aborts.Load() > 0 })
	a.cutOff.Store(false)
	in.awaitSplit(a)
}

func TestARenewalCannotBringBackADeletedLease(t *testing.T) {
	in := newInstallation(t)
	own := ownLease{client: admin, options: Options{Namespace: in.namespace, Name: "a", LeaseDuration: long}, holder: "a"}
	require.NoError(t, own.write(t.Context(), notice{}))
	require.NoError(t, admin.Delete(t.Context(), own.latest))
	require.Error(t, own.write(t.Context(), notice{}))
	assert.Empty(t, in.leases())
}

func TestALeaseExpiresWhateverTimeItShows(t *testing.T) {
	in := newInstallation(t)
	require.NoError(t, admin.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: "skewed", Labels: map[string]string{leaseLabel: "true"}},
		Spec:       coordinationv1.LeaseSpec{LeaseDurationSeconds: new(int32(1)), RenewTime: new(metav1.NewMicroTime(time.Now().Add(long)))},
	}))
	require.NoError(t, admin.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: "unrelated"}}))
	in.awaitSplit(in.start("a", database, long))
	assert.Equal(t, []string{"a", "unrelated"}, in.leases())
}

func TestARestartUnderTheSameNameTakesOverAtOnce(t *testing.T) {
	in := newInstallation(t)
	a, b := in.start("a", database, long), in.start("b", database, long)
	in.awaitSplit(a, b)
	a.cutOff.Store(true)
	again := in.start("a", database, long)
	in.awaitSplit(again, b)

	a.cutOff.Store(false)
	require.ErrorIs(t, a.wait(t), errNameTaken)
	assert.Equal(t, []string{"a", "b"}, in.leases())
}

func TestANewPodOnASQLiteVolumeWaitsForNoLease(t *testing.T) {
	in, file := newInstallation(t), storeRef{ID: "file"}
	killed := in.start("killed", file, long)
	in.awaitSplit(killed)
	killed.cutOff.Store(true)
	in.awaitSplit(in.start("next", file, long))
}

func TestAReplicaOnAnotherStoreIsRefused(t *testing.T) {
	for name, stores := range map[string][2]storeRef{
		"two files":           {{ID: "one"}, {ID: "two"}},
		"two databases":       {database, {ID: "other", Shared: true}},
		"a file and its copy": {{ID: database.ID}, database},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstallation(t)
			first := in.start("b", stores[0], short)
			in.awaitSplit(first)
			second := in.start("a", stores[1], long)
			require.ErrorIs(t, second.wait(t), errOtherStore)
			require.Error(t, second.Ready(nil))
			assert.Equal(t, []string{"b"}, in.leases())
			assert.Zero(t, first.aborts.Load())
		})
	}
}

func TestAReplicaThatReachesItsDatabaseLateJoinsThen(t *testing.T) {
	in := newInstallation(t)
	a := in.start("a", database, long)
	in.awaitSplit(a)
	b := in.start("b", storeRef{Shared: true}, long)
	in.await("b says why it is not ready", func() bool { return errors.Is(b.Ready(nil), errNoStore) })
	in.awaitSplit(a)
	assert.Zero(t, b.share())

	b.ref.Store(&database)
	in.awaitSplit(a, b)
	assert.NoError(t, b.Ready(nil))
}

func TestAQuietReplicaWritesOnlyToRenew(t *testing.T) {
	in := newInstallation(t)
	a, b := in.start("a", database, long), in.start("b", database, long)
	in.awaitSplit(a, b)
	in.awaitRequests(a, 8)
	var before, after coordinationv1.Lease
	require.NoError(t, admin.Get(t.Context(), client.ObjectKey{Namespace: in.namespace, Name: "a"}, &before))
	in.awaitRequests(a, 8)
	require.NoError(t, admin.Get(t.Context(), client.ObjectKeyFromObject(&before), &after))
	assert.Equal(t, before.ResourceVersion, after.ResourceVersion)
}
