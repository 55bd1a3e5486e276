package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"iter"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// selectPage gives the chunks of journal $1 that end in ($2, $3]: at most 128,
// and none that starts past the first MiB. Measuring a chunk does not load it.
const selectPage = `
	WITH next AS (
		SELECT last_sequence, length(records) AS size FROM chunks
		WHERE journal = $1 AND last_sequence > $2 AND last_sequence <= $3
		ORDER BY last_sequence LIMIT 128
	), placed AS (
		SELECT last_sequence, sum(size) OVER (ORDER BY last_sequence) - size AS start FROM next
	)
	SELECT first_sequence, last_sequence, records FROM chunks
	WHERE journal = $1 AND last_sequence > $2
		AND last_sequence <= (SELECT max(last_sequence) FROM placed WHERE start < 1048576)
	ORDER BY last_sequence`

// Read implements [journal.Store]. It ends where the journal ended when the
// iteration began. The consumer may keep each entry's data. A journal that is
// deleted on the way yields [journal.ErrNotFound].
func (s *Store) Read(ctx context.Context, id identity.SessionID, after int64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		if err := s.read(ctx, id, max(after, 0), yield); err != nil {
			yield(journal.Entry{}, wrap("read", id, err))
		}
	}
}

func (s *Store) read(
	ctx context.Context, id identity.SessionID, after int64, yield func(journal.Entry, error) bool,
) error {
	head, err := s.stat(ctx, id)
	if err != nil {
		return err
	}
	for start := after; after < head.Sequence; {
		page, err := s.page(ctx, head, after)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return s.explainMissingTail(ctx, head, after)
		}
		for _, c := range page {
			// Only the first chunk may reach back before the place asked for.
			follows := c.first == after+1 || after == start && c.first >= 1 && c.first <= after
			if !follows || !c.whole() {
				return corruptAfter(after)
			}
			if !c.yieldAfter(after, yield) {
				return nil
			}
			after = c.last
		}
	}
	return nil
}

// page loads the next chunks, and lets go of the connection before it returns.
func (s *Store) page(ctx context.Context, head row, after int64) ([]chunk, error) {
	return collect(ctx, s.selectPage, s.timeout, func(rows *sql.Rows) (c chunk, err error) {
		err = rows.Scan(&c.first, &c.last, &c.records)
		return c, err
	}, head.number, after, head.Sequence)
}

// explainMissingTail tells a journal that went away from one that lost records.
func (s *Store) explainMissingTail(ctx context.Context, head row, after int64) error {
	now, err := s.stat(ctx, head.ID)
	if err != nil {
		return err
	}
	if now.number != head.number {
		return journal.ErrNotFound
	}
	return corruptAfter(after)
}

func corruptAfter(sequence int64) error {
	return fmt.Errorf("%w: record %d is missing or damaged; restore the store from a backup",
		journal.ErrCorrupt, sequence+1)
}

// yieldAfter yields the records above after, and reports whether to go on.
func (c chunk) yieldAfter(after int64, yield func(journal.Entry, error) bool) bool {
	sequence := c.first
	for line := range bytes.Lines(c.records) {
		end := len(line) - 1
		if sequence > after && !yield(journal.Entry{Sequence: sequence, Data: line[:end:end]}, nil) {
			return false
		}
		sequence++
	}
	return true
}
