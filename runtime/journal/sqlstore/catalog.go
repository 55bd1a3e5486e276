package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

const (
	selectRows    = `SELECT number, id, name, sequence, bytes, created_at FROM journals `
	selectJournal = selectRows + `WHERE id = $1`
	selectNewest  = selectRows + `WHERE name = $1 ORDER BY created_at DESC, number DESC LIMIT 1`
	selectListing = selectRows + `WHERE number > $1 ORDER BY number LIMIT 500`
)

// Info describes a journal.
type Info struct {
	ID   identity.SessionID
	Name string
	// Sequence is that of the last record, or 0 if there is none.
	Sequence int64
	// Bytes is the total length of the records.
	Bytes     int64
	CreatedAt time.Time
}

// row is a journal's description, with the number by which its chunks know it.
type row struct {
	Info
	number int64
}

// Stat describes a journal, or fails with [journal.ErrNotFound].
func (s *Store) Stat(ctx context.Context, id identity.SessionID) (Info, error) {
	found, err := s.stat(ctx, id)
	return found.Info, wrap("look up", id, err)
}

func (s *Store) stat(ctx context.Context, id identity.SessionID) (row, error) {
	return only(s.rows(ctx, &s.selectJournal, string(id)))
}

// FindByName describes the newest journal of that name, or fails with
// [journal.ErrNotFound].
func (s *Store) FindByName(ctx context.Context, name string) (Info, error) {
	found, err := only(s.rows(ctx, &s.selectNewest, name))
	if err != nil {
		return Info{}, fmt.Errorf("find journal named %q: %w", name, err)
	}
	return found.Info, nil
}

// List yields once each journal that exists throughout the iteration, and
// perhaps others. It holds no connection while the consumer runs, and the
// consumer may delete.
func (s *Store) List(ctx context.Context) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for after := int64(0); ; {
			page, err := s.rows(ctx, &s.selectListing, after)
			if err != nil {
				yield(Info{}, fmt.Errorf("list journals: %w", err))
				return
			}
			if len(page) == 0 {
				return
			}
			for _, r := range page {
				if !yield(r.Info, nil) {
					return
				}
				after = r.number
			}
		}
	}
}

// rows runs a query, which may be read only once the store has connected.
func (s *Store) rows(ctx context.Context, query **sql.Stmt, arg any) ([]row, error) {
	if err := s.checkConnected(); err != nil {
		return nil, err
	}
	return collect(ctx, *query, s.timeout, scanRow, arg)
}

func scanRow(rows *sql.Rows) (r row, err error) {
	var created int64
	err = rows.Scan(&r.number, &r.ID, &r.Name, &r.Sequence, &r.Bytes, &created)
	r.CreatedAt = time.UnixMicro(created)
	return r, err
}

func only(rows []row, err error) (row, error) {
	if err != nil {
		return row{}, err
	}
	if len(rows) == 0 {
		return row{}, journal.ErrNotFound
	}
	return rows[0], nil
}
