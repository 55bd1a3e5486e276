package sqlstore

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// heldStore opens a store whose commits wait until release is called. It must be
// used in a synctest bubble. The sizes are those of the groups committed.
func heldStore(t *testing.T) (s *Store, release func(), sizes *[]int) {
	t.Helper()
	s = mustOpen(t, newFile(t))
	g := &gate{transactor: s.db.writer, open: make(chan struct{})}
	s.commits.db = g
	return s, func() { close(g.open); synctest.Wait() }, &g.sizes
}

type gate struct {
	transactor
	open  chan struct{}
	sizes []int
}

func (g *gate) transact(ctx context.Context, group []*change) ([]bool, error) {
	<-g.open
	g.sizes = append(g.sizes, len(group))
	return g.transactor.transact(ctx, group)
}

// startCreate returns once the call is waiting.
func startCreate(ctx context.Context, s *Store, i, size int) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := s.Create(ctx, nth(i), "", filler(size))
		done <- err
	}()
	synctest.Wait()
	return done
}

func TestLoneChangeWaitsForNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := mustOpen(t, newFile(t)), time.Now()
		create(t, s, "a", "1")
		assert.Zero(t, time.Since(start))
	})
}

func TestWaitingChangesShareBoundedCommits(t *testing.T) {
	for name, test := range map[string]struct {
		changes, size int
		groups        []int
	}{
		"by count": {maxGroupChanges + 11, 1, []int{1, maxGroupChanges, 10}},
		"by bytes": {4, maxGroupBytes / 2, []int{1, 2, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, release, sizes := heldStore(t)
				for i := range test.changes {
					startCreate(t.Context(), s, i, test.size)
				}
				release()
				assert.Equal(t, test.groups, *sizes)
				assert.Len(t, list(t, s), test.changes)
			})
		})
	}
}

func TestCallerThatGivesUpSparesItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release, sizes := heldStore(t)
		gate := s.commits.db.(*gate)
		ctx, cancel := context.WithCancel(t.Context())
		startCreate(t.Context(), s, 0, 1)
		quitter, stayer := startCreate(ctx, s, 1, 1), startCreate(t.Context(), s, 2, 1)
		gate.open <- struct{}{}
		synctest.Wait()

		cancel()
		require.ErrorIs(t, <-quitter, context.Canceled)
		release()
		require.NoError(t, <-stayer)
		assert.Equal(t, []int{1, 2}, *sizes)
	})
}

func TestHungDatabaseFreesItsCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release, _ := heldStore(t)
		committing, queued := startCreate(t.Context(), s, 0, 1), startCreate(t.Context(), s, 1, 1)
		require.ErrorIs(t, <-committing, context.DeadlineExceeded)
		require.ErrorIs(t, <-queued, context.DeadlineExceeded)
		release()
		create(t, s, "after")
	})
}
