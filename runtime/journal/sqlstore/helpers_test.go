package sqlstore

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// backend returns the address of a new, empty store.
type backend func(testing.TB) string

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "journal.db") }

func mustOpen(t testing.TB, address string) *Store {
	t.Helper()
	s, err := Open(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func records(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

func filler(size int) [][]byte { return [][]byte{bytes.Repeat([]byte("x"), size)} }

func nth(i int) identity.SessionID { return identity.SessionID(fmt.Sprint("journal-", i)) }

func create(t testing.TB, s *Store, id identity.SessionID, texts ...string) journal.Writer {
	t.Helper()
	w, err := s.Create(t.Context(), id, "ns/"+string(id), records(texts...))
	require.NoError(t, err)
	return w
}

// tryRead returns the records up to the first error, and checks their numbering.
func tryRead(t testing.TB, s *Store, id identity.SessionID, after int64) (texts []string, _ error) {
	t.Helper()
	for entry, err := range s.Read(t.Context(), id, after) {
		if err != nil {
			return texts, err
		}
		texts = append(texts, string(entry.Data))
		require.Equal(t, after+int64(len(texts)), entry.Sequence)
	}
	return texts, nil
}

func read(t testing.TB, s *Store, id identity.SessionID, after int64) []string {
	t.Helper()
	texts, err := tryRead(t, s, id, after)
	require.NoError(t, err)
	return texts
}

func list(t testing.TB, s *Store) (all []Info) {
	t.Helper()
	for info, err := range s.List(t.Context()) {
		require.NoError(t, err)
		all = append(all, info)
	}
	return all
}

// tamper runs SQL behind the store's back.
func tamper(t testing.TB, s *Store, sql string) {
	t.Helper()
	_, err := s.db.readers.ExecContext(t.Context(), sql)
	require.NoError(t, err)
}

func scalar(t testing.TB, s *Store, sql string) (n int64) {
	t.Helper()
	require.NoError(t, s.db.readers.QueryRowContext(t.Context(), sql).Scan(&n))
	return n
}

// commitTogether commits the changes as one group, and returns their outcomes.
func commitTogether(t testing.TB, s *Store, group ...*change) (errs []error) {
	for _, ch := range group {
		ch.done = make(chan error, 1)
	}
	s.commits.settle(t.Context(), group)
	for _, ch := range group {
		errs = append(errs, <-ch.done)
	}
	return errs
}
