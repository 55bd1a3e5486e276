package sessions_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// idleTeam returns once Session "s" has started two workers and is idle.
func idleTeam(t *testing.T) (*team, *v1alpha1.Session) {
	t.Helper()
	m := newTeam(t, fanOut(2), worked)
	m.start("s", "interactive: true")
	return m, m.await("s", v1alpha1.PhaseIdle)
}

const oneMoreTurn = "interactive: false, messages: [{id: last, text: Again.}]"

func withStore(t *testing.T, path string) riggertest.Option {
	t.Helper()
	store, err := sqlstore.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return riggertest.WithOptions(func(o *controllers.Options) { o.Store = store })
}

func TestALostJournalParksItsSessionUntilTheStoreReturns(t *testing.T) {
	m, before := idleTeam(t)
	m.start("abandoned", "interactive: true")
	m.await("abandoned", v1alpha1.PhaseIdle)

	restartOperator(t, withStore(t, filepath.Join(t.TempDir(), "empty.db")))
	m.patch("s", oneMoreTurn)
	parked := m.awaitReason("s", v1alpha1.ReasonJournalLost).Status
	assert.Equal(t, v1alpha1.PhasePending, parked.Phase)
	assert.Equal(t, before.Status.Journal, parked.Journal)
	assert.Equal(t, before.Status.Quota, parked.Quota)
	assert.Equal(t, 8, m.Model.Calls())
	m.awaitEvent(v1alpha1.ReasonJournalLost)

	m.patch("abandoned", "cancel: true")
	m.await("abandoned", v1alpha1.PhaseCancelled)

	cluster.RestartOperator(t)
	assert.EqualValues(t, 4, m.await("s", v1alpha1.PhaseSucceeded).Status.Quota.Used)
}

func TestAStoreThatIsBehindStatusIsNotUsed(t *testing.T) {
	m, _ := idleTeam(t)
	snapshot := filepath.Join(t.TempDir(), "snapshot.db")
	execute(t, "VACUUM INTO '"+snapshot+"'")
	m.patch("s", "messages: [{id: m1, text: More.}]")
	m.await("s", v1alpha1.PhaseIdle)

	restartOperator(t, withStore(t, snapshot))
	m.awaitReason("s", v1alpha1.ReasonJournalLost)
	assert.Equal(t, 8, m.Model.Calls())
}

// execute runs SQL on the operator's store, behind its back.
func execute(t *testing.T, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", cluster.StorePath()+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	_, err = db.ExecContext(context.Background(), statement)
	require.NoError(t, errors.Join(err, db.Close()))
}

// fillDisk lets reads work, and fails every append.
func fillDisk(t *testing.T) {
	t.Helper()
	execute(t, "CREATE TRIGGER full BEFORE INSERT ON chunks BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END")
	t.Cleanup(func() { execute(t, "DROP TRIGGER IF EXISTS full") })
}

func TestACancelAbortsCallsAtOnceThoughTheStoreCannotRecordIt(t *testing.T) {
	m, gate := busyTeam(t, "")
	fillDisk(t)
	m.patch("s", "cancel: true")
	gate.AwaitAborted(t, 3)
	assert.Contains(t, ready(m.awaitReason("s", v1alpha1.ReasonStoreUnavailable)).Message, "keep spec.cancel")

	execute(t, "DROP TRIGGER full")
	assert.Len(t, m.await("s", v1alpha1.PhaseCancelled).Status.Tombstones, 3)
	assert.Equal(t, 4, m.Model.Calls())
}

func TestASessionCancelledWithoutItsJournalShowsNoWork(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.DrainTimeout = time.Millisecond })
	m, _ := busyTeam(t, "")
	m.AwaitSession("s", func(s *v1alpha1.Session) bool { return len(s.Status.Children) == 3 })
	restartOperator(t, withStore(t, filepath.Join(t.TempDir(), "empty.db")))
	m.patch("s", "cancel: true")

	status := m.await("s", v1alpha1.PhaseCancelled).Status
	require.Len(t, status.Children, 3)
	for _, child := range status.Children {
		assert.Equal(t, "unavailable", child.State)
	}
}

func TestAStoreThatTakesNoWritesParksSessionsAndLosesNothing(t *testing.T) {
	m, gate := busyTeam(t, "")
	fillDisk(t)
	gate.Open()
	m.start("new", "")
	for _, name := range []string{"s", "new"} {
		s := m.awaitReason(name, v1alpha1.ReasonStoreUnavailable)
		assert.Equal(t, v1alpha1.PhasePending, s.Status.Phase)
		assert.Contains(t, ready(s).Message, "disk is full")
	}
	assert.Equal(t, 4, m.Model.Calls())

	execute(t, "DROP TRIGGER full")
	for _, name := range []string{"s", "new"} {
		status := m.await(name, v1alpha1.PhaseSucceeded).Status
		assert.EqualValues(t, 3, status.Quota.Used)
		assert.Empty(t, status.Tombstones)
	}
}

func TestANewerFormatParksOnlyItsSession(t *testing.T) {
	t.Parallel()
	m, s := idleTeam(t)
	id, end := identity.SessionID(s.UID), s.Status.Journal.Sequence
	writer, err := cluster.Store().Claim(t.Context(), id)
	require.NoError(t, err)
	require.NoError(t, writer.Append(t.Context(), end, [][]byte{[]byte(`{"v": 2}`)}))

	m.patch("s", oneMoreTurn)
	assert.Contains(t, ready(m.awaitReason("s", v1alpha1.ReasonJournalUnreadable)).Message, "newer release")
	assert.NoError(t, writer.Append(t.Context(), end+1, [][]byte{[]byte(`{"v": 2}`)}), "the journal was touched")
	assert.Equal(t, v1alpha1.PhaseSucceeded, m.Run("team", "Go.").Status.Phase)
}

func TestTheSweepRemovesJournalsWhoseSessionsWentMeanwhile(t *testing.T) {
	m, kept := idleTeam(t)
	gone := m.Run("team", "Go.")
	cluster.StopOperator(t)
	require.NoError(t, m.Client.Delete(t.Context(), gone))

	restartWith(t, func(o *sessions.Options) { o.SweepGrace = 200 * time.Millisecond })
	awaitNoJournal(t, gone)
	_, err := cluster.Store().Stat(t.Context(), identity.SessionID(kept.UID))
	assert.NoError(t, err)
}

func TestASessionFromABackupAdoptsItsJournalOrIsLost(t *testing.T) {
	m, s := idleTeam(t)
	cluster.StopOperator(t)
	require.NoError(t, m.Client.Delete(t.Context(), s))
	cluster.RestartOperator(t)

	for _, name := range []string{"s", "unknown"} {
		require.NoError(t, m.Client.Create(t.Context(), &v1alpha1.Session{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"velero.io/restore-name": "monday"}},
			Spec:       s.Spec,
		}))
	}
	assert.Equal(t, s.Status.Children, m.await("s", v1alpha1.PhaseIdle).Status.Children)
	m.awaitReason("unknown", v1alpha1.ReasonJournalLost)
	assert.Equal(t, 4, m.Model.Calls())
}
