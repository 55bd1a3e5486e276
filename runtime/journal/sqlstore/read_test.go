package sqlstore

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
)

func readsFromAnyPlace(t *testing.T, s *Store) {
	all := []string{`{"a":1}`, "", "\x00\xff\r", "'; DROP TABLE chunks; --", "é"}
	w := create(t, s, "a", all[:2]...)
	create(t, s, "other", "x")
	require.NoError(t, w.Append(t.Context(), 2, nil))
	require.NoError(t, w.Append(t.Context(), 2, records(all[2:]...)))
	for after := range all {
		assert.Equal(t, all[after:], read(t, s, "a", int64(after)))
	}
	assert.Empty(t, read(t, s, "a", 5))
	assert.Empty(t, read(t, s, "a", 99))
}

func detectsDamage(t *testing.T, s *Store) {
	create(t, s, "bystander", "1")
	for damage, intact := range map[string]int{
		`DELETE FROM chunks WHERE last_sequence = 2`:                                0,
		`DELETE FROM chunks WHERE last_sequence = 4`:                                2,
		`DELETE FROM chunks WHERE last_sequence = 6`:                                4,
		`UPDATE chunks SET first_sequence = 2 WHERE last_sequence = 4`:              2,
		`UPDATE chunks SET records = substr(records, 1, 3) WHERE last_sequence = 4`: 2,
	} {
		w := create(t, s, "a", "1", "2")
		require.NoError(t, w.Append(t.Context(), 2, records("3", "4")))
		require.NoError(t, w.Append(t.Context(), 4, records("5", "6")))
		tamper(t, s, damage)
		texts, err := tryRead(t, s, "a", 0)
		require.ErrorIs(t, err, journal.ErrCorrupt, damage)
		assert.Len(t, texts, intact, damage)
		require.NoError(t, s.Delete(t.Context(), "a"))
	}
	assert.Len(t, read(t, s, "bystander", 0), 1)
}

func reportsDeletionMidRead(t *testing.T, s *Store) {
	big := string(filler(1 << 20)[0])
	create(t, s, "a", big, "old")
	var last error
	for entry, err := range s.Read(t.Context(), "a", 0) {
		if last = err; err == nil {
			require.EqualValues(t, 1, entry.Sequence)
			require.NoError(t, s.Delete(t.Context(), "a"))
			create(t, s, "a", big, "new")
		}
	}
	require.ErrorIs(t, last, journal.ErrNotFound)
}

func pagesByBytesAndRows(t *testing.T, s *Store) {
	var all []string
	for range 30 {
		all = append(all, string(filler(100 << 10)[0]))
	}
	all = append(all, string(filler(3 << 20)[0]))
	w := create(t, s, "a", all...)
	for range 130 {
		require.NoError(t, w.Append(t.Context(), int64(len(all)), records("small")))
		all = append(all, "small")
	}
	assert.True(t, assert.ObjectsAreEqual(all, read(t, s, "a", 0)))

	head, err := s.stat(t.Context(), "a")
	require.NoError(t, err)
	for after, chunks := range map[int64]int{0: 6, 30: 1, 31: 128, head.Sequence - 1: 1} {
		page, err := s.page(t.Context(), head, after)
		require.NoError(t, err)
		assert.Equal(t, chunks, len(page), "after %d", after) //nolint:testifylint // Len would print megabytes.
	}
}

func holdsNothingWhileYielding(t *testing.T, s *Store) {
	create(t, s, "a", "1", "2")
	idle := s.db.readers.Stats().InUse
	for _, err := range s.Read(t.Context(), "a", 0) {
		require.NoError(t, err)
		assert.Equal(t, idle, s.db.readers.Stats().InUse)
		break
	}
	for _, err := range s.List(t.Context()) {
		require.NoError(t, err)
		assert.Equal(t, idle, s.db.readers.Stats().InUse)
		break
	}
}

func describesJournals(t *testing.T, s *Store) {
	before := time.Now().Truncate(time.Microsecond)
	_, err := s.Create(t.Context(), "old", "ns/new", nil)
	require.NoError(t, err)
	require.NoError(t, create(t, s, "new", "12").Append(t.Context(), 1, records("345", "6")))

	info, err := s.Stat(t.Context(), "new")
	require.NoError(t, err)
	assert.Equal(t, Info{ID: "new", Name: "ns/new", Sequence: 3, Bytes: 6, CreatedAt: info.CreatedAt}, info)
	assert.WithinRange(t, info.CreatedAt, before, time.Now())
	found, err := s.FindByName(t.Context(), "ns/new")
	require.NoError(t, err)
	assert.Equal(t, info, found)
}

func listsAcrossPages(t *testing.T, s *Store) {
	const journals = 510
	var creators sync.WaitGroup
	for i := range journals {
		creators.Go(func() {
			_, err := s.Create(t.Context(), nth(i), "", nil)
			assert.NoError(t, err)
		})
	}
	creators.Wait()
	seen := 0
	for info, err := range s.List(t.Context()) {
		require.NoError(t, err)
		if seen++; seen%10 == 0 {
			require.NoError(t, s.Delete(t.Context(), info.ID))
		}
	}
	assert.Equal(t, journals, seen)
	assert.Len(t, list(t, s), journals-journals/10)
}
