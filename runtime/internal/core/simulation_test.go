package core_test

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// defaultSeeds is enough to reach everything that TestSimulation demands.
const defaultSeeds = 2000

var (
	seeds    = flag.Uint64("seeds", defaultSeeds, "how many sessions TestSimulation runs")
	onlySeed = flag.Uint64("seed", 0, "the one seed to run, whose journal is then logged")
)

// TestSimulation runs random sessions through the core, each wholly determined
// by its seed. The world plays the shell and all that lies beyond it, and the
// oracle judges what the world saw.
func TestSimulation(t *testing.T) {
	if *onlySeed != 0 {
		w, err := simulate(*onlySeed, tally{})
		t.Log("\n" + w.tail(len(w.journal)))
		assert.NoError(t, err)
		return
	}
	reached, failures := simulateAll(*seeds)
	if len(failures) > 0 {
		t.Fatal(failures[slices.Min(slices.Collect(maps.Keys(failures)))])
	}
	if *seeds >= defaultSeeds {
		for _, goal := range goals() {
			assert.Positive(t, reached[goal], "no seed reached %s", goal)
			t.Logf("%9d %s", reached[goal], goal)
		}
	}
}

func TestSeedDeterminesTheJournal(t *testing.T) {
	for seed := uint64(1); seed <= 20; seed++ {
		first, _ := simulate(seed, tally{})
		second, _ := simulate(seed, tally{})
		assert.Equal(t, first.journal, second.journal, "seed %d", seed)
	}
}

// simulateAll hands out seeds in order, so the lowest that fails is always found.
func simulateAll(last uint64) (reached tally, failures map[uint64]string) {
	reached, failures = tally{}, map[uint64]string{}
	var (
		next    atomic.Uint64
		mu      sync.Mutex
		workers sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next.Add(1); seed <= last; seed = next.Add(1) {
				own := tally{}
				w, err := simulate(seed, own)
				mu.Lock()
				for goal, n := range own {
					reached[goal] += n
				}
				if err != nil {
					next.Store(last)
					failures[seed] = fmt.Sprintf("seed %d: %v\n%s\nrerun: go test ./runtime/internal/core -v -run TestSimulation -args -seed=%d", seed, err, w.tail(12), seed)
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return reached, failures
}

// violation is a broken invariant. It ends a run by panicking.
type violation string

func (v violation) Error() string { return string(v) }

func must(holds bool, otherwise violation) {
	if !holds {
		panic(otherwise)
	}
}

func check(err error) {
	if err != nil {
		panic(violation(err.Error()))
	}
}

func simulate(seed uint64, reached tally) (w *world, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case violation:
			err = p
		default:
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	w = newWorld(seed, reached)
	w.run()
	return w, nil
}

// tail returns the last records in their stored form.
func (w *world) tail(n int) string {
	var lines []string
	for _, r := range w.journal[max(0, len(w.journal)-n):] {
		line, _ := r.MarshalJSON() // It has been stored once already.
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

// tally counts what the runs have reached.
type tally map[goal]int

type goal struct{ group, name string }

func (g goal) String() string { return g.group + " " + g.name }

func goalsOf[Name ~string](group string, names ...Name) (list []goal) {
	for _, name := range names {
		list = append(list, goal{group, string(name)})
	}
	return list
}

// goals lists what the runs must reach for their passing to mean something.
func goals() []goal {
	endings := []event.Reason{
		event.ReasonCompleted, event.ReasonTimedOut, event.ReasonModelError, event.ReasonStepLimitExceeded,
		event.ReasonEmptyOutput, event.ReasonOutputInvalid, event.ReasonOutputTruncated, event.ReasonContextOverflow,
		event.ReasonToolUnavailable, event.ReasonRemoteError, event.ReasonDeliveryUnknown,
	}
	return slices.Concat(
		goalsOf("record", event.Kinds()...),
		goalsOf("turn", endings...),
		goalsOf("turn", event.ReasonInterrupted),
		goalsOf("session", endings...),
		goalsOf("session", event.ReasonCancelled, event.ReasonBudgetExceeded, event.ReasonDeadlineExceeded, event.ReasonJournalFull),
		goalsOf("request", tool.ResponseCompleted, tool.ResponseInterrupted, tool.ResponseFailed, tool.ResponseTimedOut),
		goalsOf("tombstone", event.ClosedByParent, event.ClosedByOperator, event.ClosedAncestor,
			event.ClosedSessionEnded, event.ClosedRuntimeUnavailable, event.ClosedDefinitionChanged),
		goalsOf("refusal",
			tool.DelegateUnknownOperation, tool.DelegateActionUnavailable, tool.DelegateSessionUnavailable,
			tool.DelegateInvalidArguments, tool.DelegateUnknownAgent, tool.DelegateUnauthorizedAgent, tool.DelegateUnknownMode,
			tool.DelegateRuntimeUnavailable, tool.DelegateRuntimeInvalid, tool.DelegateMissingDelegateID, tool.DelegateNotOwned,
			tool.DelegateClosed, tool.DelegateInterruptPending, tool.DelegateQueueFull, tool.DelegateDepthExceeded, tool.DelegateQuotaExceeded),
		goalsOf("fault", "crash", "append lost", "append landed unacknowledged", "drain", "abandon", "not admitted", "primer changed", "late result"),
		goalsOf("approval", "person", "classifier"),
	)
}
