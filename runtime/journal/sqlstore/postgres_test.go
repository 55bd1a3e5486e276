//go:build postgres

package sqlstore

import (
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore/pgtest"
)

func TestPostgres(t *testing.T) {
	// The store must be durable even where the server's default is not.
	server := pgtest.Start(t, "synchronous_commit=off", "wal_writer_delay=10s")
	conformance(t, server.NewDatabase)
	for name, test := range map[string]func(*testing.T, string){
		"replicas start together":       startsTogether,
		"replicas fence each other":     func(t *testing.T, address string) { race(t, mustOpen(t, address), mustOpen(t, address)) },
		"commits are synchronous":       commitsSynchronously,
		"a held row times out":          passesAHeldRow,
		"a small table is not scanned":  usesIndexes,
		"silence times out":             survivesSilence,
		"a wrong password is not shown": hidesPassword,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.NewDatabase(t)) })
	}
	for _, outage := range []func(){server.Stop, server.Crash} {
		survivesOutage(t, server, outage)
	}
	connectsAfterAnOutage(t, server)
}

func connectsAfterAnOutage(t *testing.T, server *pgtest.Server) {
	t.Helper()
	address := server.NewDatabase(t)
	server.Stop()
	s, err := New(t.Context(), address)
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	require.ErrorIs(t, s.Connect(t.Context(), "here", false), ErrUnreachable)
	assert.Empty(t, s.ID())

	server.Restart()
	_, err = s.Stat(t.Context(), "a")
	require.ErrorIs(t, err, ErrUnreachable)
	_, err = s.Create(t.Context(), "a", "", records("1"))
	require.ErrorIs(t, err, ErrUnreachable)
	require.ErrorIs(t, s.Delete(t.Context(), "a"), ErrUnreachable)

	require.NoError(t, s.Connect(t.Context(), "here", false))
	create(t, s, "a", "1")
	assert.Equal(t, mustOpen(t, address).ID(), s.ID())
}

func startsTogether(t *testing.T, address string) {
	ids := make([]string, 3)
	var replicas sync.WaitGroup
	for i := range ids {
		replicas.Go(func() {
			if s, err := Open(t.Context(), address); assert.NoError(t, err) {
				ids[i] = s.ID()
				assert.True(t, s.Shared())
				assert.NoError(t, s.Close())
			}
		})
	}
	replicas.Wait()
	assert.Equal(t, []string{ids[0], ids[0], ids[0]}, ids)
}

func commitsSynchronously(t *testing.T, address string) {
	s := mustOpen(t, address)
	probe := stmt(`UPDATE store SET id = id WHERE current_setting('synchronous_commit') = 'on'`)
	require.NoError(t, s.exec(t.Context(), "", journal.ErrNotFound, probe))
}

func usesIndexes(t *testing.T, address string) {
	s := mustOpen(t, address)
	create(t, s, "a", "1")
	tamper(t, s, "ANALYZE journals")
	var plan string
	require.NoError(t, s.db.readers.QueryRowContext(t.Context(), "EXPLAIN "+selectJournal, "a").Scan(&plan))
	assert.Contains(t, plan, "Index Scan")
}

func passesAHeldRow(t *testing.T, address string) {
	s := mustOpen(t, address)
	w := create(t, s, "a", "1")
	holder, err := s.db.readers.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = holder.ExecContext(t.Context(), `UPDATE journals SET name = name`)
	require.NoError(t, err)

	assert.Equal(t, []string{"1"}, read(t, s, "a", 0))
	require.ErrorContains(t, w.Append(t.Context(), 1, records("2")), "lock timeout")
	create(t, s, "b")
	require.NoError(t, holder.Rollback())
	require.NoError(t, w.Append(t.Context(), 1, records("2")))
}

func hidesPassword(t *testing.T, address string) {
	wrong, err := url.Parse(address)
	require.NoError(t, err)
	wrong.User = url.UserPassword("postgres", "hunter2")
	_, err = Open(t.Context(), wrong.String())
	require.ErrorContains(t, err, "password authentication failed")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.False(t, isOutage(err), "a wrong password does not pass")
}

func survivesOutage(t *testing.T, server *pgtest.Server, outage func()) {
	t.Helper()
	s := mustOpen(t, server.NewDatabase(t))
	w := create(t, s, "a", "1")
	assert.Len(t, read(t, s, "a", 0), 1)
	require.NoError(t, w.Append(t.Context(), 1, records("2")))

	outage()
	err := w.Append(t.Context(), 2, records("3"))
	require.Error(t, err)
	require.NotErrorIs(t, err, journal.ErrFenced)
	_, err = s.Stat(t.Context(), "a")
	require.Error(t, err)
	require.NotErrorIs(t, err, journal.ErrNotFound)

	server.Restart()
	require.NoError(t, w.Append(t.Context(), 2, records("3")))
	assert.Equal(t, []string{"1", "2", "3"}, read(t, s, "a", 0))
}

func BenchmarkPostgres(b *testing.B) { benchmark(b, pgtest.Start(b).NewDatabase) }
