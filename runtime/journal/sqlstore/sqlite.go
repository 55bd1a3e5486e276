package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // Registers the driver.
)

// ErrInUse reports that another process has the SQLite file open.
var ErrInUse = errors.New("store is in use by another process")

const sqliteReaders = 4

var sqliteOptions = url.Values{
	"_txlock": {"immediate"},
	"_pragma": {
		"busy_timeout(5000)",
		"journal_mode(WAL)",
		"synchronous(FULL)", // In WAL mode nothing less syncs each commit.
		"foreign_keys(ON)",
		"temp_store(MEMORY)",           // A container may have no writable /tmp.
		"journal_size_limit(16777216)", // Shrinks the log after a burst.
	},
}.Encode()

func (db *database) openSQLite(ctx context.Context, path string) error {
	path, err := ensureFile(path)
	if err != nil {
		return err
	}
	if err := db.lock(path); err != nil {
		return err
	}
	pool, err := sql.Open("sqlite", sqliteDSN(path, sqliteOptions))
	if err != nil {
		return err
	}
	db.onClose(pool.Close)
	pool.SetMaxOpenConns(sqliteReaders + 1)
	pool.SetMaxIdleConns(sqliteReaders)
	db.migrate = func(ctx context.Context) error {
		if err := migrate(ctx, pool, goose.DialectSQLite3, "sqlite"); err != nil {
			return fmt.Errorf("%q: %w", path, err)
		}
		return nil
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	writer := &sqliteWriter{conn: conn, prepared: map[string]*sql.Stmt{}}
	db.onClose(writer.close)
	db.readers, db.writer = pool, writer
	return nil
}

func sqliteDSN(path, options string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options}).String()
}

// ensureFile creates the file if need be, and returns its one true path.
func ensureFile(path string) (string, error) {
	if err := createPrivate(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", fmt.Errorf("%q is a folder; name a file, such as journal.db, in it", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// createPrivate creates an empty file, and its folder, for this user alone. It
// never opens an existing file: closing that would drop SQLite's locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// lock keeps other processes out. The kernel releases it however this one ends.
func (db *database) lock(path string) error {
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %q: %w", path, err)
	}
	if !locked {
		return fmt.Errorf("%q: %w; SQLite serves one process, so stop the other or use PostgreSQL for replicas",
			path, ErrInUse)
	}
	db.onClose(lock.Unlock)
	return nil
}

// sqliteWriter is the one connection that writes. Only the committer uses it.
type sqliteWriter struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (w *sqliteWriter) transact(ctx context.Context, group []*change) ([]bool, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Watching for cancellation costs on every statement, and cannot end a hung
	// system call. Callers have a timeout of their own.
	ctx = context.WithoutCancel(ctx)
	if _, err := w.exec(ctx, stmt("BEGIN IMMEDIATE")); err != nil {
		return nil, err
	}
	applied, err := w.finish(ctx, group)
	if err != nil {
		// This fails if SQLite has rolled back already, as it may on a full disk.
		_, _ = w.exec(ctx, stmt("ROLLBACK"))
		return nil, fmt.Errorf("%w: %w", errRolledBack, err)
	}
	return applied, nil
}

// finish runs the changes in the open transaction, and commits it.
func (w *sqliteWriter) finish(ctx context.Context, group []*change) ([]bool, error) {
	applied := make([]bool, len(group))
	for i, ch := range group {
		for j, st := range ch.statements {
			rows, err := w.exec(ctx, st)
			if err != nil {
				return nil, err
			}
			if j == 0 {
				applied[i] = rows > 0
			}
		}
	}
	_, err := w.exec(ctx, stmt("COMMIT"))
	return applied, err
}

func (w *sqliteWriter) exec(ctx context.Context, st statement) (rows int64, err error) {
	if w.prepared[st.sql] == nil {
		if w.prepared[st.sql], err = w.conn.PrepareContext(ctx, st.sql); err != nil { //nolint:sqlclosecheck // Kept until close.
			delete(w.prepared, st.sql)
			return 0, err
		}
	}
	result, err := w.prepared[st.sql].ExecContext(ctx, st.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *sqliteWriter) close() (err error) {
	for _, prepared := range w.prepared {
		err = errors.Join(err, prepared.Close())
	}
	return errors.Join(err, w.conn.Close())
}
