package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

func newCopyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy-store FROM [TO]",
		Short: "Copy a store, as from SQLite to PostgreSQL, and verify the copy",
		Long: "Copy a store, as from SQLite to PostgreSQL, and verify the copy.\n\n" +
			"TO defaults to $RIGGER_STORE. Stop every manager first. An interrupted copy can be run again.",
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			to := strings.TrimSpace(cmp.Or(strings.Join(args[1:], ""), os.Getenv("RIGGER_STORE")))
			if to == "" {
				return errors.New("name the target, or set $RIGGER_STORE to it")
			}
			return copyStore(cmd.Context(), args[0], to, cmd.OutOrStdout())
		},
	}
}

func copyStore(ctx context.Context, source, target string, out io.Writer) (err error) {
	if err := sqlstore.CheckExists(source); err != nil {
		return fmt.Errorf("source: %w", err)
	}
	from, err := sqlstore.Open(ctx, source)
	if errors.Is(err, sqlstore.ErrInUse) {
		return fmt.Errorf("source: %w; stop the manager first", sqlstore.ErrInUse)
	}
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := sqlstore.Open(ctx, target)
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	defer func() { err = errors.Join(err, to.Close()) }()

	if err := sqlstore.Copy(ctx, from, to); err != nil {
		return err
	}
	var journals, records int64
	for info, err := range to.List(ctx) {
		if err != nil {
			return err
		}
		journals, records = journals+1, records+info.Sequence
	}
	_, err = fmt.Fprintf(out, "Copied and verified store %s: %d journals, %d records.\n", to.ID(), journals, records)
	return err
}

func newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup-store FROM TO",
		Short: "Back up a SQLite store, even while a manager uses it",
		Long:  "Back up a SQLite store, even while a manager uses it.\n\nTO is a new file, or - for standard output.",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[1] == "-" {
				return streamBackup(cmd.Context(), args[0], cmd.OutOrStdout())
			}
			return sqlstore.Backup(cmd.Context(), args[0], args[1])
		},
	}
}

// streamBackup is for kubectl exec: the image has no tar for kubectl cp.
func streamBackup(ctx context.Context, source string, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "rigger-backup-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "journal.db")
	if err := sqlstore.Backup(ctx, source, path); err != nil {
		return err
	}
	backup, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	_, err = io.Copy(out, backup)
	return errors.Join(err, backup.Close())
}
