package transcripts_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
)

// BenchmarkLog reads a transcript through the API server. The operator and the
// client share this process, so live-MiB is the most that both held at once.
func BenchmarkLog(b *testing.B) {
	const recordBytes, perMB = 10_000, 100
	for name, megabytes := range map[string]int{"10MB": 10, "100MB": 100} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b)
			write := f.foreignJournal()
			for range megabytes * perMB / 10 {
				write(slices.Repeat([]event.Event{event.ToolReturned{Text: strings.Repeat("x", recordBytes)}}, 10)...)
			}
			b.SetBytes(int64(megabytes * perMB * recordBytes))
			before, peak := liveHeap(), int64(0)
			for b.Loop() {
				count := 0
				for _, err := range f.api.Records(f.ctx, f.key(), transcript.Query{After: 1}) {
					require.NoError(b, err)
					if count++; count%(megabytes*perMB/10) == 1 {
						peak = max(peak, liveHeap()-before)
					}
				}
				require.Equal(b, megabytes*perMB, count)
			}
			b.ReportMetric(float64(peak)/(1<<20), "live-MiB")
		})
	}
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
