package sqlstore

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackupOfALiveStoreOpens(t *testing.T) {
	address, path := newFile(t), newFile(t)
	s := mustOpen(t, address)
	w := create(t, s, "a", "1", "2")
	require.NoError(t, Backup(t.Context(), address, path))
	require.ErrorIs(t, Backup(t.Context(), address, path), os.ErrExist)
	require.NoError(t, w.Append(t.Context(), 2, records("3")))

	backup := mustOpen(t, path)
	assert.Equal(t, s.ID(), backup.ID())
	assert.Equal(t, []string{"1", "2"}, read(t, backup, "a", 0))
}

func TestBackupRefusesWhatIsNoSQLiteStore(t *testing.T) {
	missing, empty, path := newFile(t), newFile(t), newFile(t)
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for address, want := range map[string]string{
		missing:                         "no such file",
		empty:                           "is not a store",
		"postgres://u:hunter2@db/store": "pg_dump",
		"postgre://u:hunter2@db/store":  "must be a file path",
	} {
		err := Backup(t.Context(), address, path)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	assert.NoFileExists(t, missing)
	assert.NoFileExists(t, path)
}
