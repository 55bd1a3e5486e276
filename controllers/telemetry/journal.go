package telemetry

import (
	"context"
	"errors"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// outcomeFenced is for a write that lost to another writer, which is no fault of the store.
const outcomeFenced outcome = "fenced"

var journalLatency = newLatency("rigger_journal_write_duration_seconds", "Time until a commit is on disk.",
	[]float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}, outcomeFenced)

// TimeWrites returns a Store that measures each write to store.
func TimeWrites(store journal.Store) journal.Store { return timedStore{store} }

type timedStore struct{ journal.Store }

func (s timedStore) Create(ctx context.Context, id identity.SessionID, name string, records [][]byte) (journal.Writer, error) {
	start := time.Now()
	writer, err := s.Store.Create(ctx, id, name, records)
	measureWrite(start, err)
	return timed(writer, err)
}

func (s timedStore) Claim(ctx context.Context, id identity.SessionID) (journal.Writer, error) {
	return timed(s.Store.Claim(ctx, id))
}

func timed(writer journal.Writer, err error) (journal.Writer, error) {
	if err != nil {
		return nil, err
	}
	return timedWriter{writer}, nil
}

type timedWriter struct{ journal.Writer }

func (w timedWriter) Append(ctx context.Context, after int64, records [][]byte) error {
	start := time.Now()
	err := w.Writer.Append(ctx, after, records)
	measureWrite(start, err)
	return err
}

func measureWrite(start time.Time, err error) {
	how := errorIf(err != nil)
	if errors.Is(err, journal.ErrFenced) || errors.Is(err, journal.ErrExists) {
		how = outcomeFenced
	}
	journalLatency[how].Observe(time.Since(start).Seconds())
}
