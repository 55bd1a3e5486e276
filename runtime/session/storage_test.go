package session_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestAFailedCommitStartsNothingAndFailsNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.team(takes(time.Second, once(scripted.Start("worker", "x"))), done)
		s.start()
		s.store.down.Store(true)

		_, err := s.session.Wait(s.Context())
		assert.ErrorIs(s, err, session.ErrFaulted)
		assert.ErrorIs(s, err, errDisk)
		assert.ErrorIs(s, s.session.Steer(s.Context(), control.Cancel{}), session.ErrFaulted)
		_, err = s.rig().Restore(s.Context(), session.Config{ID: s.session.ID()})
		assert.ErrorIs(s, err, errDisk)
		_, err = s.rig().Start(s.Context(), session.Config{Input: "go"})
		assert.ErrorIs(s, err, errDisk)
		assert.Equal(s, 1, s.calls("lead"))
		assert.Zero(s, s.calls("worker"))

		s.store.down.Store(false)
		s.restore()
		status := s.wait()
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, 1, status.QuotaUsed)
		assert.Nil(s, s.agent("worker").Tombstone)
	})
}

func TestARestoreFencesTheFormerOwner(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{}, nil)
		s.loop("lead", takes(time.Minute, once(use("write", "x"))), write.option)
		s.start()
		former := s.session
		s.pass(time.Second)
		s.restore()

		_, err := former.Wait(s.Context())
		assert.ErrorIs(s, err, journal.ErrFenced)
		assert.Equal(s, view.Succeeded, s.wait().Phase)
		assert.Len(s, write.ran(), 1)
	})
}

func (s *story) lines(id identity.SessionID) (lines [][]byte) {
	s.Helper()
	for entry, err := range s.store.Read(s.Context(), id, 0) {
		require.NoError(s, err)
		lines = append(lines, bytes.Clone(entry.Data))
	}
	return lines
}

func TestADamagedJournalIsRefusedAndLeftAlone(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(times(2, scripted.Start("worker", "x"))...), takes(time.Second, done))
		s.start()
		sound := s.lines(s.session.ID())
		edited := func(line int, old, replacement string) [][]byte {
			lines := slices.Clone(sound)
			require.Contains(s, string(lines[line]), old)
			lines[line] = bytes.Replace(lines[line], []byte(old), []byte(replacement), 1)
			return lines
		}

		for id, tt := range map[identity.SessionID]struct {
			lines [][]byte
			want  error
		}{
			"a gap":           {slices.Delete(slices.Clone(sound), 2, 3), journal.ErrCorrupt},
			"no start":        {sound[1:], journal.ErrCorrupt},
			"over its quota":  {edited(0, `"quota":64`, `"quota":1`), journal.ErrCorrupt},
			"a torn record":   {edited(3, `}}`, ``), journal.ErrCorrupt},
			"an unknown kind": {edited(1, `LoopStarted`, `LoopStirred`), journal.ErrCorrupt},
			"a newer format":  {edited(len(sound)-1, `"v":1`, `"v":99`), journal.ErrNewerFormat},
		} {
			_, err := s.store.Create(s.Context(), id, "", tt.lines)
			require.NoError(s, err)
			_, err = s.rig().Restore(s.Context(), session.Config{ID: id, Controls: []control.Control{control.Cancel{}}})
			assert.ErrorIs(s, err, tt.want, id)
			_, err = session.Inspect(s.Context(), s.store, id)
			assert.ErrorIs(s, err, tt.want, id)
			assert.Equal(s, tt.lines, s.lines(id))
		}
		assert.Equal(s, view.Succeeded, s.wait().Phase)
	})
}

func TestAMissingJournalIsNeverStartedAfresh(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		_, err := s.rig().Restore(s.Context(), session.Config{ID: "lost", Input: "go"})
		assert.ErrorIs(s, err, journal.ErrNotFound)
		assert.Zero(s, s.calls("lead"))
	})
}
