package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	postgresReaders        = 8
	postgresConnectTimeout = 10 * time.Second
	// migrationTimeout includes the wait for another replica's migration.
	migrationTimeout = 5 * time.Minute
)

// transactionSettings opens each transaction, so that no default of the server,
// role or URL can weaken it. remote_apply is the one level stronger than on. The
// lock timeout keeps a row that another client holds from stalling every journal.
const transactionSettings = `
	SELECT set_config('lock_timeout', '2s', true), set_config('synchronous_commit',
		CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)`

// plannerSettings makes each statement walk its index. A prepared plan made while
// a table was small would otherwise go on scanning it as it grows. JIT is off
// since the penalty on a scan that cannot be avoided would set it off.
const plannerSettings = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off`

// errBadURL quotes nothing, since the password cannot be told apart in a bad URL.
var errBadURL = errors.New("the PostgreSQL URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"percent-encode special characters, and check its options and the files that they name")

func (db *database) openPostgres(address string) error {
	config, err := parsePostgresURL(address)
	if err != nil {
		return err
	}
	db.shared = true
	db.readers = db.postgresPool(config, postgresReaders)
	db.writer = postgresWriter{db.postgresPool(config, 1)}
	db.migrate = db.migratePostgres
	return nil
}

func (db *database) migratePostgres(ctx context.Context) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, uint64(migrationTimeout/time.Second)))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	return migrate(ctx, db.readers, goose.DialectPostgres, "postgres", goose.WithSessionLocker(locker))
}

func parsePostgresURL(address string) (*pgx.ConnConfig, error) {
	// An unescaped delimiter would turn part of a password into the host or
	// database, which connection errors show.
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, errBadURL
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errBadURL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresConnectTimeout
	}
	return config, nil
}

// postgresPool returns a pool, which replaces broken connections by itself.
func (db *database) postgresPool(config *pgx.ConnConfig, size int) *sql.DB {
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, plannerSettings)
		return err
	}))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	db.onClose(pool.Close)
	return pool
}

// postgresWriter sends each group as one pipeline, which the server runs as one
// transaction. That takes one round trip, and no lock waits on the client's reply.
type postgresWriter struct{ pool *sql.DB }

func (w postgresWriter) transact(ctx context.Context, group []*change) ([]bool, error) {
	applied := make([]bool, len(group))
	batch := &pgx.Batch{}
	batch.Queue(transactionSettings)
	for i, ch := range group {
		batch.Queue(ch.statements[0].sql, ch.statements[0].args...).Exec(func(tag pgconn.CommandTag) error {
			applied[i] = tag.RowsAffected() > 0
			return nil
		})
		for _, st := range ch.statements[1:] {
			batch.Queue(st.sql, st.args...)
		}
	}
	err := w.send(ctx, batch)
	// After a FATAL or a lost connection, the commit may have happened.
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok && reply.SeverityUnlocalized == "ERROR" {
		err = fmt.Errorf("%w: %w", errRolledBack, err)
	}
	return applied, err
}

func (w postgresWriter) send(ctx context.Context, batch *pgx.Batch) error {
	conn, err := w.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Raw(func(driverConn any) error {
		return driverConn.(*stdlib.Conn).Conn().SendBatch(ctx, batch).Close()
	})
}
