//go:build unix

package sqlstore

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A limit on file size fails the commit itself, as a full volume does.
func TestFailedWriteOfTheLogLosesNothingAndPasses(t *testing.T) {
	path := newFile(t)
	s := mustOpen(t, path)
	w := create(t, s, "a", "1")

	var roomy syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 512 << 10, Max: roomy.Max}))
	large := w.Append(t.Context(), 1, filler(1<<20))
	small := w.Append(t.Context(), 1, records("2"))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.ErrorIs(t, large, errRolledBack)
	require.NoError(t, small)

	require.NoError(t, w.Append(t.Context(), 2, filler(1<<20)))
	require.NoError(t, s.Close())
	kept := read(t, mustOpen(t, path), "a", 0)
	require.Len(t, kept, 3)
	assert.Equal(t, []string{"1", "2"}, kept[:2])
}
