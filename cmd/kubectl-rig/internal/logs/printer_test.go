package logs_test

import (
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/logs"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/session"
)

func by(agent identity.AgentID, e event.Event) event.Record {
	return event.Record{Agent: agent, Event: e}
}

func reply(text string) event.ModelReplied {
	return event.ModelReplied{Message: inference.Message{Text: text}}
}

// step is a record, and what must be printed before the next one comes.
type step struct {
	record event.Record
	prints string
}

func play(t *testing.T, steps ...step) {
	t.Helper()
	clock := regexp.MustCompile(`\d\d:\d\d:\d\d `)
	var out strings.Builder
	require.NoError(t, logs.Formats["text"](&out, func(yield func(event.Record, error) bool) {
		for i, s := range steps {
			require.True(t, yield(s.record, nil))
			assert.Equal(t, s.prints, clock.ReplaceAllString(out.String(), ""), "step %d", i)
			out.Reset()
		}
	}))
}

func TestTextIsPrintedAsItComesOneSpeakerAtATimeAndOnce(t *testing.T) {
	play(t,
		step{by("a", event.ModelCalled{}), ""},
		step{by("b", event.ModelCalled{}), ""},
		step{by("a", session.Draft{Text: "One "}), "a says\n  | One "},
		step{by("b", session.Draft{Text: "Uno "}), ""},
		step{by("a", session.Draft{Offset: 4, Text: "two\nthr"}), "two\n  | thr"},
		step{by("c", event.AgentClosed{Reason: event.ClosedByParent}), "\nc closed: ClosedByParent\n"},
		step{by("a", session.Draft{Offset: 99, Text: "after a gap"}), ""},
		step{by("a", reply("One two\nthree")), "a goes on\n  | ee\n"},
		step{by("b", session.Draft{Offset: 4, Text: "dos"}), "b says\n  | Uno dos"},
		step{by("b", reply("Uno dos")), "\n"},
	)
}

func TestTheTextOfAFailedAttemptIsMarkedVoid(t *testing.T) {
	play(t,
		step{by("a", event.ModelCalled{}), ""},
		step{by("a", session.Draft{Text: "Yes"}), "a says\n  | Yes"},
		step{by("a", event.AttemptLost{}), "\na broke off, so that text is void\n"},
		step{by("a", event.ModelCalled{}), ""},
		step{by("a", reply("Yes and no.\n")), "a says\n  | Yes and no.\n"},
	)
}

// BenchmarkText reports the most heap that stays live while it prints 100 MB.
func BenchmarkText(b *testing.B) {
	const records, lines = 1000, 2000
	text := strings.Repeat(strings.Repeat("x", 49)+"\n", lines)
	b.SetBytes(int64(records * len(text)))
	var stats runtime.MemStats
	var peak uint64
	for b.Loop() {
		require.NoError(b, logs.Formats["text"](io.Discard, func(yield func(event.Record, error) bool) {
			for i := 0; i < records && yield(by("a", event.ModelCalled{}), nil) && yield(by("a", reply(strings.Clone(text))), nil); i++ {
				if i%100 == 99 {
					runtime.GC()
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapAlloc)
				}
			}
		}))
	}
	b.ReportMetric(float64(peak)/1e6, "live-MB")
}
