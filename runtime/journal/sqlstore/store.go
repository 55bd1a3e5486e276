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

// database is an open SQLite file or PostgreSQL database.
type database struct {
	// readers never wait for a commit.
	readers *sql.DB
	writer  transactor
	shared  bool
	// migrate brings the schema up to date.
	migrate func(context.Context) error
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
	s, err := newStore(ctx, address, timeout)
	if err != nil {
		return nil, err
	}
	id, err := s.prepare(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open store: %w", err), s.Close())
	}
	s.id.Store(&id)
	return s, nil
}

func newStore(ctx context.Context, address string, timeout time.Duration) (*Store, error) {
	db := &database{}
	if err := db.open(ctx, strings.TrimSpace(address)); err != nil {
		return nil, errors.Join(fmt.Errorf("open store: %w", err), db.close())
	}
	s := &Store{db: db, commits: startCommitter(db.writer, timeout), timeout: timeout, close: sync.OnceValue(db.close)}
	db.onClose(s.commits.stop)
	s.id.Store(new(string))
	return s, nil
}

func (db *database) open(ctx context.Context, address string) error {
	if isPostgres(address) {
		return db.openPostgres(address)
	}
	if err := checkPath(address); err != nil {
		return err
	}
	return db.openSQLite(ctx, address)
}

func isPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// checkPath keeps a mistyped URL from becoming a file name, which errors would show.
func checkPath(address string) error {
	if address == "" || address == ":memory:" || strings.Contains(address, "://") || strings.Contains(address, "password=") {
		return errors.New("the address must be a file path or a postgres:// URL")
	}
	return nil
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
