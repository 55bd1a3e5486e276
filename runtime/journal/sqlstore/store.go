// Package sqlstore keeps journals in SQLite or PostgreSQL.
//
// Both databases run the same statements. They differ in how they are opened,
// in their migrations, and in how a transaction is sent.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rigger-dev/rigger/runtime/journal"
)

// defaultTimeout bounds each wait for the database.
const defaultTimeout = 30 * time.Second

// Store is a [journal.Store] in a SQL database. It is safe for concurrent use.
type Store struct {
	db      *database
	commits *committer
	timeout time.Duration
	id      atomic.Pointer[string]
	close   func() error

	// Prepared queries, which are closed with their pool.
	selectJournal, selectNewest, selectListing, selectPage *sql.Stmt
}

var _ journal.Store = (*Store)(nil)

// database is an open SQLite file or PostgreSQL database with a current schema.
type database struct {
	// readers never wait for a commit.
	readers *sql.DB
	writer  transactor
	shared  bool
	closers
}

// closers releases resources in the reverse order of their taking.
type closers []func() error

func (c *closers) onClose(release func() error) { *c = append(closers{release}, *c...) }

func (c *closers) close() (err error) {
	for _, release := range *c {
		err = errors.Join(err, release())
	}
	return err
}

// Open opens the store at a file path or a postgres:// URL, and creates or
// migrates its schema. It fails with [ErrInUse] if the file is open already, and
// with [journal.ErrNewerFormat] if a later release has migrated the store. No
// error shows a password.
func Open(ctx context.Context, address string) (*Store, error) {
	return open(ctx, address, defaultTimeout)
}

func open(ctx context.Context, address string, timeout time.Duration) (*Store, error) {
	db := &database{}
	s := &Store{db: db, timeout: timeout, close: sync.OnceValue(db.close)}
	if err := s.start(ctx, strings.TrimSpace(address)); err != nil {
		return nil, errors.Join(fmt.Errorf("open store: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) start(ctx context.Context, address string) (err error) {
	if err := s.db.open(ctx, address); err != nil {
		return err
	}
	s.commits = startCommitter(s.db.writer, s.timeout)
	s.db.onClose(s.commits.stop)

	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for query, prepared := range map[string]**sql.Stmt{
		selectJournal: &s.selectJournal,
		selectNewest:  &s.selectNewest,
		selectListing: &s.selectListing,
		selectPage:    &s.selectPage,
	} {
		if *prepared, err = s.db.readers.PrepareContext(ctx, query); err != nil { //nolint:sqlclosecheck // Closed with the pool.
			return err
		}
	}
	return s.loadID(ctx)
}

func (db *database) open(ctx context.Context, address string) error {
	switch {
	case strings.HasPrefix(address, "postgres://"), strings.HasPrefix(address, "postgresql://"):
		return db.openPostgres(ctx, address)
	case address == "", address == ":memory:", strings.Contains(address, "://"), strings.Contains(address, "password="):
		// A mistyped URL must not become a file name, which errors would show.
		return errors.New("the address must be a file path or a postgres:// URL")
	default:
		return db.openSQLite(ctx, address)
	}
}

// Shared reports whether several processes may use the store at once.
func (s *Store) Shared() bool { return s.db.shared }

// Close waits for the commit in progress and releases the database. Later calls
// on the store and its writers fail. Closing twice is harmless.
func (s *Store) Close() error { return s.close() }

// collect runs a query within the timeout, and returns all its rows.
func collect[T any](
	ctx context.Context, query *sql.Stmt, timeout time.Duration, scan func(*sql.Rows) (T, error), args ...any,
) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, err := query.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}
