package sqlstore

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
)

func createsOnce(t *testing.T, s *Store) {
	w := create(t, s, "a")
	_, err := s.Create(t.Context(), "a", "again", records("x"))
	require.ErrorIs(t, err, journal.ErrExists)
	require.NoError(t, w.Append(t.Context(), 0, records("1")))
	assert.Equal(t, []string{"1"}, read(t, s, "a", 0))
}

func reportsMissing(t *testing.T, s *Store) {
	_, readErr := tryRead(t, s, "a", 0)
	_, claimErr := s.Claim(t.Context(), "a")
	_, statErr := s.Stat(t.Context(), "a")
	_, findErr := s.FindByName(t.Context(), "a")
	for _, err := range []error{readErr, claimErr, statErr, findErr, s.Rekey(t.Context(), "a", "b")} {
		require.ErrorIs(t, err, journal.ErrNotFound)
	}
	require.NoError(t, s.Delete(t.Context(), "a"))
}

func refusesBadInput(t *testing.T, s *Store) {
	w := create(t, s, "a", "1")
	require.ErrorContains(t, w.Append(t.Context(), 1, records("2", "3\n4")), "record 3 holds a newline")
	assert.Equal(t, []string{"1"}, read(t, s, "a", 0))
	for _, name := range []string{"a\x00", "\xff", strings.Repeat("n", maxLabelBytes+1)} {
		_, err := s.Create(t.Context(), "b", name, nil)
		require.ErrorContains(t, err, "the name must be")
	}
}

func fencesOnClaim(t *testing.T, s *Store) {
	old := create(t, s, "a", "1")
	next, err := s.Claim(t.Context(), "a")
	require.NoError(t, err)
	require.ErrorIs(t, old.Append(t.Context(), 1, records("old")), journal.ErrFenced)
	require.ErrorIs(t, old.Append(t.Context(), 1, nil), journal.ErrFenced)
	require.NoError(t, next.Append(t.Context(), 1, records("new")))
	assert.Equal(t, []string{"1", "new"}, read(t, s, "a", 0))
}

func fencesOnSequence(t *testing.T, s *Store) {
	w := create(t, s, "a", "1", "2")
	for _, after := range []int64{-1, 0, 1, 3} {
		require.ErrorIs(t, w.Append(t.Context(), after, records("x")), journal.ErrFenced)
	}
	assert.EqualValues(t, 1, scalar(t, s, `SELECT count(*) FROM chunks`))
}

func fencesOnRecreation(t *testing.T, s *Store) {
	old := create(t, s, "a", "old")
	require.NoError(t, s.Delete(t.Context(), "a"))
	assert.Zero(t, scalar(t, s, `SELECT count(*) FROM chunks`))
	require.ErrorIs(t, old.Append(t.Context(), 1, records("x")), journal.ErrFenced)
	create(t, s, "a", "new")
	require.ErrorIs(t, old.Append(t.Context(), 1, records("x")), journal.ErrFenced)
	assert.Equal(t, []string{"new"}, read(t, s, "a", 0))
}

func admitsOneRacer(t *testing.T, s *Store) { race(t, s, s) }

// race has writers in two stores claim one journal and append at the same place.
func race(t *testing.T, stores ...*Store) {
	t.Helper()
	create(t, stores[0], "a")
	for after := range int64(10) {
		var wins atomic.Int32
		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() {
				w, err := stores[i%2].Claim(t.Context(), "a")
				if !assert.NoError(t, err) {
					return
				}
				if err := w.Append(t.Context(), after, records("x")); err == nil {
					wins.Add(1)
				} else {
					assert.ErrorIs(t, err, journal.ErrFenced)
				}
			})
		}
		racers.Wait()
		require.EqualValues(t, 1, wins.Load())
	}
	assert.Len(t, read(t, stores[1], "a", 0), 10)
}

func rekeys(t *testing.T, s *Store) {
	old := create(t, s, "a", "1")
	create(t, s, "taken")
	require.ErrorIs(t, s.Rekey(t.Context(), "a", "taken"), journal.ErrExists)
	require.NoError(t, old.Append(t.Context(), 1, records("2")))

	require.NoError(t, s.Rekey(t.Context(), "a", "b"))
	assert.Equal(t, []string{"1", "2"}, read(t, s, "b", 0))
	_, err := s.Stat(t.Context(), "a")
	require.ErrorIs(t, err, journal.ErrNotFound)

	require.NoError(t, s.Rekey(t.Context(), "b", "a"))
	require.ErrorIs(t, old.Append(t.Context(), 2, records("x")), journal.ErrFenced)
}

func isolatesFailures(t *testing.T, s *Store) {
	grow := stmt(`UPDATE journals SET bytes = bytes + 1`)
	good := func() *change { return &change{statements: []statement{grow}} }
	refused := &change{statements: []statement{stmt(deleteJournal, "missing")}, refusal: journal.ErrFenced}
	broken := &change{statements: []statement{grow, stmt(`UPDATE journals SET name = NULL`)}}
	create(t, s, "a")

	assert.Equal(t, []error{nil, journal.ErrFenced, nil}, commitTogether(t, s, good(), refused, good()))
	errs := commitTogether(t, s, good(), broken, good())
	require.NoError(t, errors.Join(errs[0], errs[2]))
	require.ErrorIs(t, errs[1], errRolledBack)
	assert.EqualValues(t, 4, scalar(t, s, `SELECT bytes FROM journals`), "each good change applies once")
}
