package session_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/journal"
)

func FuzzDecode(f *testing.F) {
	for _, line := range goldenLines(f, "mixed-1") {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var first, second event.Record
		if err := first.UnmarshalJSON(line); err != nil {
			require.True(t, errors.Is(err, journal.ErrCorrupt) || errors.Is(err, journal.ErrNewerFormat), "untyped: %v", err)
			return
		}
		first.Time = time.Time{} // Go reads some times that it refuses to write.
		stored, err := first.MarshalJSON()
		require.NoError(t, err)
		require.NoError(t, second.UnmarshalJSON(stored))
		again, err := second.MarshalJSON()
		require.NoError(t, err)
		require.Equal(t, string(stored), string(again))
	})
}

// FuzzApply folds the start of a golden journal, then a free record, and then
// records of that journal in any order. Each takes the next sequence, so that the
// fuzzer gets past the check for gaps.
func FuzzApply(f *testing.F) {
	var journals [][]event.Record
	for which, name := range slices.Sorted(maps.Keys(goldenJournals)) {
		lines := goldenLines(f, name)
		records := make([]event.Record, len(lines))
		for i, line := range lines {
			require.NoError(f, records[i].UnmarshalJSON(line))
			if i%4 == 0 {
				f.Add(uint8(which), uint8(i), line, []byte{uint8(i + 2), uint8(i + 1)})
			}
		}
		journals = append(journals, records)
	}
	f.Fuzz(func(t *testing.T, which, start uint8, line, order []byte) {
		source := journals[int(which)%len(journals)]
		records := slices.Clone(source[:int(start)%len(source)])
		if free := (event.Record{}); free.UnmarshalJSON(line) == nil {
			records = append(records, free)
		}
		for _, i := range order {
			records = append(records, source[int(i)%len(source)])
		}
		folded := state.New()
		for i, record := range records {
			record.Sequence = int64(i + 1)
			if err := folded.Apply(record); err != nil {
				require.ErrorIs(t, err, journal.ErrCorrupt)
				return
			}
		}
		require.EqualValues(t, len(records), folded.View().Sequence)
	})
}
