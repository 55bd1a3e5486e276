package session

import (
	"context"
	"fmt"
	"iter"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Records yields a journal's records whose sequence is above after. It needs no
// rig, and works whether or not the session is loaded anywhere.
func Records(ctx context.Context, store journal.Store, id identity.SessionID, after int64) iter.Seq2[event.Record, error] {
	return (&log{store: store, id: id}).read(ctx, after)
}

// Inspect replays a journal without running it.
func Inspect(ctx context.Context, store journal.Store, id identity.SessionID) (view.Session, error) {
	replayed, err := (&log{store: store, id: id}).replay(ctx)
	if err != nil {
		return view.Session{}, fmt.Errorf("inspect session %q: %w", id, err)
	}
	return replayed.View(), nil
}

// ReadOrigin returns a journal's first record, whose Source lets a program
// define the rig to restore it with.
func ReadOrigin(ctx context.Context, store journal.Store, id identity.SessionID) (event.SessionStarted, error) {
	for record, err := range Records(ctx, store, id, 0) {
		if started, ok := record.Event.(event.SessionStarted); ok || err != nil {
			return started, err
		}
		break
	}
	return event.SessionStarted{}, errNoStart
}

var errNoStart = fmt.Errorf("%w: it does not begin with the session's start", journal.ErrCorrupt)

// log is one session's journal, in records.
type log struct {
	store journal.Store
	id    identity.SessionID
	name  string
	// writer is nil until there is something to write, so that a restore which
	// changes nothing, or is refused, leaves the journal untouched.
	writer journal.Writer
	bytes  int64
}

func (l *log) read(ctx context.Context, after int64) iter.Seq2[event.Record, error] {
	return func(yield func(event.Record, error) bool) {
		for entry, err := range l.store.Read(ctx, l.id, after) {
			var record event.Record
			if err == nil {
				l.bytes += int64(len(entry.Data))
				err = record.UnmarshalJSON(entry.Data)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

func (l *log) replay(ctx context.Context) (*state.Session, error) {
	replayed := state.New()
	for record, err := range l.read(ctx, 0) {
		if err == nil {
			err = replayed.Apply(record)
		}
		if err != nil {
			return nil, err
		}
	}
	if replayed.Sequence == 0 {
		return nil, errNoStart
	}
	return replayed, nil
}

func (l *log) append(ctx context.Context, records []event.Record) (err error) {
	if len(records) == 0 {
		return nil
	}
	lines := make([][]byte, len(records))
	for i, record := range records {
		if lines[i], err = record.MarshalJSON(); err != nil {
			return err
		}
		l.bytes += int64(len(lines[i]))
	}
	after := records[0].Sequence - 1
	if after == 0 {
		l.writer, err = l.store.Create(ctx, l.id, l.name, lines)
		return err
	}
	if l.writer == nil {
		// Whoever wrote between the replay and this claim has moved the journal's
		// end, so the append is fenced.
		if l.writer, err = l.store.Claim(ctx, l.id); err != nil {
			return err
		}
	}
	return l.writer.Append(ctx, after, lines)
}
