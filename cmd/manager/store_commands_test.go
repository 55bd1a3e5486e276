package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

func execute(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	cmd := newCommand()
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestALiveStoreIsBackedUpButNotCopied(t *testing.T) {
	dir := t.TempDir()
	live, backup := filepath.Join(dir, "live.db"), filepath.Join(dir, "backup.db")
	t.Setenv("RIGGER_STORE", filepath.Join(dir, "target.db")+"\n")
	store, err := sqlstore.Open(t.Context(), live)
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	_, err = store.Create(t.Context(), "a", "ns/a", [][]byte{[]byte("1"), []byte("2")})
	require.NoError(t, err)

	_, err = execute(t, "copy-store", live)
	require.ErrorContains(t, err, "stop the manager first")

	streamed, err := execute(t, "backup-store", live, "-")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(backup, []byte(streamed), 0o600))
	out, err := execute(t, "copy-store", backup)
	require.NoError(t, err)
	assert.Equal(t, "Copied and verified store "+store.ID()+": 1 journals, 2 records.\n", out)
}

func TestAMistypedSourceIsNotCopiedAsAnEmptyStore(t *testing.T) {
	source, target := filepath.Join(t.TempDir(), "typo.db"), filepath.Join(t.TempDir(), "target.db")
	_, err := execute(t, "copy-store", source, target)
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NoFileExists(t, source)
	assert.NoFileExists(t, target)
}
