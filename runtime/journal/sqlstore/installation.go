package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
)

// ErrOtherInstallation reports that the store belongs to another installation.
var ErrOtherInstallation = errors.New("store belongs to another installation")

var errUnfinishedCopy = errors.New("store holds an unfinished copy; run the copy again")

const (
	insertOwnership  = `INSERT INTO store (singleton, id) VALUES (1, $1) ON CONFLICT DO NOTHING`
	selectOwnership  = `SELECT id, installation, copy_of FROM store`
	bindInstallation = `UPDATE store SET installation = $1 WHERE copy_of = '' AND (installation IN ('', $1) OR $2)`
)

// ownership says which store this is, and whose.
type ownership struct {
	id, installation string
	// copyOf is the id of the store that is being copied into this one, if any.
	copyOf string
}

// ID returns the random id that the store was given when it was made. [Copy]
// and backups keep it. It is empty until a store from [New] has connected.
func (s *Store) ID() string { return *s.id.Load() }

// Bind records on first use which installation the store belongs to. For any
// other it fails with [ErrOtherInstallation], unless adopt hands the store over.
// It also refuses the target of an unfinished [Copy].
func (s *Store) Bind(ctx context.Context, installation string, adopt bool) error {
	if installation == "" {
		return errors.New("bind store: the installation has no name")
	}
	err := s.commit(ctx, "", ErrOtherInstallation, stmt(bindInstallation, installation, adopt))
	if errors.Is(err, ErrOtherInstallation) {
		err = s.explainRefusedBind(ctx, installation)
	}
	if err != nil {
		return fmt.Errorf("bind store: %w", err)
	}
	return nil
}

func (s *Store) explainRefusedBind(ctx context.Context, installation string) error {
	own, err := s.ownership(ctx)
	if err != nil {
		return err
	}
	if own.copyOf != "" {
		return errUnfinishedCopy
	}
	return fmt.Errorf("%w: %q, not %q; use another store, or adopt this one if that installation is gone",
		ErrOtherInstallation, own.installation, installation)
}

// ensureID reads the store's id, after giving it one if it has none.
func (s *Store) ensureID(ctx context.Context) (string, error) {
	if err := s.commit(ctx, "", nil, stmt(insertOwnership, uuid.NewString())); err != nil {
		return "", err
	}
	own, err := s.ownership(ctx)
	return own.id, err
}

func (s *Store) ownership(ctx context.Context) (own ownership, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err = s.db.readers.QueryRowContext(ctx, selectOwnership).Scan(&own.id, &own.installation, &own.copyOf)
	return own, err
}
