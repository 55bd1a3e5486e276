package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup writes a consistent snapshot of the SQLite store at address to a new
// file. It only reads, so another process may go on using the store.
func Backup(ctx context.Context, address, path string) error {
	if err := backUp(ctx, address, path); err != nil {
		return fmt.Errorf("back up store: %w", err)
	}
	return nil
}

func backUp(ctx context.Context, address, path string) (err error) {
	if err := CheckExists(address); err != nil {
		return err
	}
	if isPostgres(address) {
		return errors.New("use pg_dump for PostgreSQL")
	}
	if address, err = filepath.Abs(address); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", sqliteDSN(address, "mode=ro&_pragma=busy_timeout(5000)&_pragma=temp_store(MEMORY)"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.QueryRowContext(ctx, selectOwnership).Scan(new(string), new(string), new(string)); err != nil {
		return fmt.Errorf("%q is not a store: %w", address, err)
	}
	if err := createPrivate(path); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// CheckExists fails if address names no SQLite file, which [Open] would create.
// It passes any PostgreSQL address.
func CheckExists(address string) error {
	if isPostgres(address) {
		return nil
	}
	if err := checkPath(address); err != nil {
		return err
	}
	_, err := os.Stat(address)
	return err
}
