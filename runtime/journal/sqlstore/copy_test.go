package sqlstore

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newSource(t *testing.T) *Store {
	t.Helper()
	s := mustOpen(t, newFile(t))
	require.NoError(t, s.Bind(t.Context(), "one", false))
	for i := range 20 {
		require.NoError(t, create(t, s, nth(i), "1").Append(t.Context(), 1, records("2", string(nth(i)))))
	}
	create(t, s, "empty")
	create(t, s, "long", string(filler(copyBatchBytes)[0]), "tail")
	return s
}

func assertCopied(t *testing.T, from, to *Store) {
	t.Helper()
	assert.Equal(t, from.ID(), to.ID())
	assert.ElementsMatch(t, list(t, from), list(t, to))
	for _, info := range list(t, from) {
		assert.True(t, assert.ObjectsAreEqual(read(t, from, info.ID, 0), read(t, to, info.ID, 0)), info.ID)
	}
	require.ErrorIs(t, to.Bind(t.Context(), "two", false), ErrOtherInstallation)
	require.NoError(t, to.Bind(t.Context(), "one", false))
}

func copiesEverything(t *testing.T, newAddress backend) {
	address := newAddress(t)
	from, to := newSource(t), mustOpen(t, address)
	require.NoError(t, Copy(t.Context(), from, to))
	require.NoError(t, Copy(t.Context(), from, to))
	require.NoError(t, to.Close())
	assertCopied(t, from, mustOpen(t, address))
}

// faulty lets a test see, alter or fail each statement on its way to the database.
type faulty struct {
	transactor
	fault func(statement) error
}

func (f faulty) transact(ctx context.Context, group []*change) ([]bool, error) {
	for _, ch := range group {
		for _, st := range ch.statements {
			if err := f.fault(st); err != nil {
				return nil, err
			}
		}
	}
	return f.transactor.transact(ctx, group)
}

// onTail calls do with the chunk that ends the source's long journal.
func onTail(s *Store, do func(records []byte) error) {
	s.commits.db = faulty{s.db.writer, func(st statement) error {
		if records, ok := st.args[len(st.args)-1].([]byte); ok && string(records) == "tail\n" {
			return do(records)
		}
		return nil
	}}
}

func resumesCopy(t *testing.T, newAddress backend) {
	address := newAddress(t)
	from, to := newSource(t), mustOpen(t, address)
	outage := errors.New("outage")
	onTail(to, func([]byte) error { return outage })
	require.ErrorIs(t, Copy(t.Context(), from, to), outage)
	require.NoError(t, to.Close())

	to = mustOpen(t, address)
	assert.Len(t, read(t, to, "long", 0), 1)
	assert.NotEqual(t, from.ID(), to.ID())
	require.ErrorIs(t, to.Bind(t.Context(), "one", true), errUnfinishedCopy)
	require.ErrorIs(t, Copy(t.Context(), to, from), errUnfinishedCopy)
	require.NoError(t, Copy(t.Context(), from, to))
	assertCopied(t, from, to)
}

func verifiesCopy(t *testing.T, newAddress backend) {
	from, to := newSource(t), mustOpen(t, newAddress(t))
	onTail(to, func(records []byte) error {
		records[0] = 'f'
		return nil
	})
	require.ErrorIs(t, Copy(t.Context(), from, to), errDiffers)
	require.ErrorIs(t, to.Bind(t.Context(), "one", false), errUnfinishedCopy)
}

func refusesOtherData(t *testing.T, newAddress backend) {
	from := newSource(t)
	for name, occupy := range map[string]func(*testing.T, *Store){
		"another journal":      func(t *testing.T, to *Store) { create(t, to, "stranger") },
		"another installation": func(t *testing.T, to *Store) { require.NoError(t, to.Bind(t.Context(), "two", false)) },
		"a copy that moved on": func(t *testing.T, to *Store) {
			require.NoError(t, Copy(t.Context(), from, to))
			w, err := to.Claim(t.Context(), "empty")
			require.NoError(t, err)
			require.NoError(t, w.Append(t.Context(), 0, records("later")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			to := mustOpen(t, newAddress(t))
			occupy(t, to)
			before := list(t, to)
			require.ErrorIs(t, Copy(t.Context(), from, to), errOtherData)
			assert.Equal(t, before, list(t, to))
			require.NoError(t, to.Bind(t.Context(), "one", true))
		})
	}
}
