package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrUnreachable reports that the PostgreSQL server has not been reached yet.
var ErrUnreachable = errors.New("the database cannot be reached")

// New returns a store for a server that must outlast an outage at its start. Every
// call on it fails with [ErrUnreachable] until [Store.Connect] has succeeded.
func New(ctx context.Context, address string) (*Store, error) {
	return newStore(ctx, address, defaultTimeout)
}

// Connect does what [Open] and [Store.Bind] do. It may be tried again after
// [ErrUnreachable], and only then.
func (s *Store) Connect(ctx context.Context, installation string, adopt bool) error {
	id, err := s.prepare(ctx)
	if err == nil {
		err = s.Bind(ctx, installation, adopt)
	}
	switch {
	case err == nil:
		s.id.Store(&id)
	case s.Shared() && isOutage(err):
		err = fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return err
}

// prepare readies the schema and the queries, and returns the store's id.
func (s *Store) prepare(ctx context.Context) (id string, err error) {
	if err := s.db.migrate(ctx); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for query, prepared := range map[string]**sql.Stmt{
		selectJournal: &s.selectJournal,
		selectNewest:  &s.selectNewest,
		selectListing: &s.selectListing,
		selectPage:    &s.selectPage,
	} {
		if *prepared, err = s.db.readers.PrepareContext(ctx, query); err != nil { //nolint:sqlclosecheck // Closed with the pool.
			return "", err
		}
	}
	return s.ensureID(ctx)
}

func (s *Store) checkConnected() error {
	if s.ID() == "" {
		return ErrUnreachable
	}
	return nil
}

// isOutage tells a fault that may pass from a wrong password, database or schema.
func isOutage(err error) bool {
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a lack of resources, or a server that is starting or stopping.
		return strings.HasPrefix(reply.Code, "08") || strings.HasPrefix(reply.Code, "53") || strings.HasPrefix(reply.Code, "57")
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
