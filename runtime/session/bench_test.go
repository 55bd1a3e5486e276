package session_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/view"
)

// benchModel makes its calls when told "fan out", and else answers. It reads only
// the last message, so its own cost does not grow with a history.
type benchModel []inference.ToolCall

func (calls benchModel) Complete(_ context.Context, req inference.Request) (inference.Reply, error) {
	if req.Messages[len(req.Messages)-1].Text == "fan out" {
		return scripted.Do(calls...)
	}
	return scripted.Say("done")
}

// benchStore holds the latest journal in memory, as a disk's syncs would hide how
// the runtime's own cost grows.
type benchStore struct{ lines [][]byte }

func (s *benchStore) Create(_ context.Context, _ identity.SessionID, _ string, lines [][]byte) (journal.Writer, error) {
	s.lines = lines
	return s, nil
}

func (s *benchStore) Append(_ context.Context, _ int64, lines [][]byte) error {
	s.lines = append(s.lines, lines...)
	return nil
}

func (s *benchStore) Claim(context.Context, identity.SessionID) (journal.Writer, error) {
	return s, nil
}

func (s *benchStore) Read(_ context.Context, _ identity.SessionID, after int64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		for i, line := range s.lines[after:] {
			if !yield(journal.Entry{Sequence: after + int64(i) + 1, Data: line}, nil) {
				return
			}
		}
	}
}

func benchRig(b *testing.B, store journal.Store, model benchModel) *rig.Definition {
	lead, err := loop.Define(loop.WithName("lead"), loop.WithInference(model, inference.Model{Name: "any"}),
		loop.WithDelegates("worker"), loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged}))
	require.NoError(b, err)
	worker, err := loop.Define(loop.WithName("worker"), loop.WithInference(model, inference.Model{Name: "any"}))
	require.NoError(b, err)
	team, err := rig.Define(rig.WithLoops(lead, worker), rig.WithPrimers("lead"), rig.WithSessionStore(store),
		rig.WithDelegationLimits(rig.DelegationLimits{Quota: 4096}), rig.WithBudget(rig.Budget{ModelCalls: 100_000}))
	require.NoError(b, err)
	return team
}

func benchRun(b *testing.B, team *rig.Definition, config session.Config, want view.Phase) view.Session {
	s, err := team.Start(b.Context(), config)
	require.NoError(b, err)
	defer s.Close(b.Context())
	status, err := s.Wait(b.Context())
	require.NoError(b, err)
	require.Equal(b, want, status.Phase, status.Message)
	return status
}

func benchReport(b *testing.B, each int, unit string) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*each), "ns/"+unit)
}

// BenchmarkRestore restores from SQLite an idle session that has had many children.
func BenchmarkRestore(b *testing.B) {
	const recordsPerChild = 9
	for _, records := range []int{1_000, 10_000} {
		b.Run(fmt.Sprintf("records=%d", records), func(b *testing.B) {
			var written benchStore
			model := slices.Repeat(benchModel{scripted.Start("worker", "work")}, records/recordsPerChild)
			benchRun(b, benchRig(b, &written, model), session.Config{Input: "fan out", Controls: []control.Control{control.Interactive(true)}}, view.Idle)
			require.InEpsilon(b, records, len(written.lines), 0.02)
			store, _ := goldenStore(b, written.lines)
			team := benchRig(b, store, model)
			for b.Loop() {
				s, err := team.Restore(b.Context(), session.Config{ID: goldenID})
				require.NoError(b, err)
				s.Close(b.Context())
			}
			benchReport(b, len(written.lines), "record")
		})
	}
}

func BenchmarkChildren(b *testing.B) {
	for _, style := range []struct {
		name string
		args scripted.Args
	}{{"waiting", nil}, {"background", scripted.Background()}, {"timed", scripted.Args{"timeout_seconds": 3600}}} {
		for _, children := range []int{400, 4_000} {
			b.Run(fmt.Sprintf("%s/children=%d", style.name, children), func(b *testing.B) {
				team := benchRig(b, &benchStore{}, slices.Repeat(benchModel{scripted.Start("worker", "work", style.args)}, children))
				for b.Loop() {
					require.Equal(b, children, benchRun(b, team, session.Config{Input: "fan out"}, view.Succeeded).QuotaUsed)
				}
				benchReport(b, children, "child")
			})
		}
	}
}

// BenchmarkTurns queues all its messages at once, and each takes a turn.
func BenchmarkTurns(b *testing.B) {
	for _, turns := range []int{1_000, 10_000} {
		b.Run(fmt.Sprintf("turns=%d", turns), func(b *testing.B) {
			team := benchRig(b, &benchStore{}, nil)
			messages := make([]control.Control, turns)
			for i := range messages {
				messages[i] = control.Message{ID: strconv.Itoa(i), Text: "next"}
			}
			for b.Loop() {
				require.GreaterOrEqual(b, benchRun(b, team, session.Config{Controls: messages}, view.Succeeded).Usage.ModelCalls, int64(turns))
			}
			benchReport(b, turns, "turn")
		})
	}
}
