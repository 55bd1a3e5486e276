package sqlstore

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
)

// pragma runs a pragma on the connection that writes, and returns its value.
func pragma(t *testing.T, s *Store, text string) (value string) {
	t.Helper()
	require.NoError(t, s.db.writer.(*sqliteWriter).conn.QueryRowContext(t.Context(), "PRAGMA "+text).Scan(&value))
	return value
}

func TestSQLiteConforms(t *testing.T) { conformance(t, newFile) }

func TestSQLiteSyncsEveryCommit(t *testing.T) {
	s := mustOpen(t, newFile(t))
	assert.Equal(t, "wal", pragma(t, s, "journal_mode"))
	assert.Equal(t, "2", pragma(t, s, "synchronous"), "FULL")
	assert.False(t, s.Shared())
}

func TestSQLiteFilesArePrivateWhateverTheirName(t *testing.T) {
	t.Chdir(t.TempDir())
	const dir, file = "file:a b?mode=ro#%41 é", "it's&.db"
	create(t, mustOpen(t, filepath.Join(dir, file)), "a", "1")

	for _, name := range []string{"", file, file + "-wal", file + "-shm", file + ".lock"} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, name)
	}
}

func TestSQLiteLockFollowsLinks(t *testing.T) {
	path, link := newFile(t), newFile(t)
	s := mustOpen(t, path)
	require.NoError(t, os.Symlink(path, link))
	_, err := Open(t.Context(), link)
	require.ErrorIs(t, err, ErrInUse)
	require.ErrorContains(t, err, "use PostgreSQL for replicas")
	create(t, s, "a")
}

// appendUntilKilled is the body of a child process, which prints each sequence
// once it is acknowledged.
func appendUntilKilled(t *testing.T, path string) {
	t.Helper()
	w := create(t, mustOpen(t, path), "a")
	for after := int64(0); ; after += 3 {
		require.NoError(t, w.Append(t.Context(), after, records("1", "2", "3")))
		_, err := fmt.Fprintln(os.Stdout, after+3)
		require.NoError(t, err)
	}
}

func TestKilledProcessLosesNothingAndLeavesNoLock(t *testing.T) {
	const variable = "SQLSTORE_TEST_CHILD"
	if path := os.Getenv(variable); path != "" {
		appendUntilKilled(t, path)
	}
	path := newFile(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())

	acknowledged := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		acknowledged, err = strconv.Atoi(lines.Text())
		require.NoError(t, err)
		if acknowledged == 60 {
			_, err := Open(t.Context(), path)
			require.ErrorIs(t, err, ErrInUse)
			require.NoError(t, child.Process.Kill())
		}
	}
	require.ErrorContains(t, child.Wait(), "killed")

	kept := len(read(t, mustOpen(t, path), "a", 0))
	assert.Contains(t, []int{acknowledged, acknowledged + 3}, kept)
}

func TestFullDiskLosesNothingAndPasses(t *testing.T) {
	s := mustOpen(t, newFile(t))
	w := create(t, s, "a", "1")
	pragma(t, s, "max_page_count = 50")

	err := w.Append(t.Context(), 1, append(records("2"), filler(1<<20)...))
	require.ErrorContains(t, err, "full")
	require.NotErrorIs(t, err, journal.ErrFenced)
	assert.Equal(t, []string{"1"}, read(t, s, "a", 0))

	pragma(t, s, "max_page_count = 5000")
	require.NoError(t, w.Append(t.Context(), 1, filler(1<<20)))
	assert.Len(t, read(t, s, "a", 0), 2)
}

func TestChurnReusesDisk(t *testing.T) {
	s := mustOpen(t, newFile(t))
	churn := func(round int) int64 {
		for i := range 10 {
			create(t, s, nth(round*10+i), string(filler(20 << 10)[0]))
		}
		for _, info := range list(t, s) {
			require.NoError(t, s.Delete(t.Context(), info.ID))
		}
		return scalar(t, s, "PRAGMA page_count")
	}
	pages := churn(0)
	for round := range 5 {
		assert.Equal(t, pages, churn(round+1))
	}
}

func TestReadsPassAnOpenTransaction(t *testing.T) {
	s := mustOpen(t, newFile(t))
	create(t, s, "a", "1")
	_, err := s.db.writer.(*sqliteWriter).conn.ExecContext(t.Context(), "BEGIN IMMEDIATE; DELETE FROM journals")
	require.NoError(t, err)
	assert.Equal(t, []string{"1"}, read(t, s, "a", 0))
}

func TestRefusedFileIsLeftUntouched(t *testing.T) {
	newer, text := newFile(t), newFile(t)
	s := mustOpen(t, newer)
	tamper(t, s, markNewerSchema)
	require.NoError(t, s.Close())
	require.NoError(t, os.WriteFile(text, filler(4096)[0], 0o600))

	for path, message := range map[string]string{newer: "upgrade Rigger", text: "not a database"} {
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		_, err = Open(t.Context(), path)
		require.ErrorContains(t, err, message)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	}
}

// The file is never regenerated: it stands for the stores that users have.
func TestSchema1StillOpens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	s := mustOpen(t, filepath.Join(dir, "schema1.sqlite"))

	assert.Equal(t, "00000000-0000-4000-8000-000000000001", s.ID())
	require.ErrorIs(t, s.Bind(t.Context(), "other", false), ErrOtherInstallation)
	assert.Equal(t, []Info{{ID: "a", Name: "ns/a", Sequence: 3, Bytes: 21, CreatedAt: time.Unix(1_700_000_000, 0)}}, list(t, s))
	w, err := s.Claim(t.Context(), "a")
	require.NoError(t, err)
	require.NoError(t, w.Append(t.Context(), 3, records(`{"n":4}`)))
	assert.Equal(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`}, read(t, s, "a", 0))
}

func TestBadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	for address, message := range map[string]string{
		"":                                      "must be a file path",
		":memory:":                              "must be a file path",
		".":                                     "is a folder",
		"postgress://u:hunter2@127.0.0.1/d":     "must be a file path",
		"host=127.0.0.1 password=hunter2":       "must be a file path",
		"postgres://u:hunter2%zz@127.0.0.1/d":   "not valid",
		"postgres://u:hunter2@127.0.0.1:port/d": "not valid",
	} {
		_, err := Open(t.Context(), address)
		require.ErrorContains(t, err, message, address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, password := range []string{"a@hunter2", "1/hunter2", "1?hunter2", "1#hunter2"} {
		_, err := parsePostgresURL("postgres://u:" + password + "@127.0.0.1/d")
		require.ErrorIs(t, err, errBadURL)
	}
}
