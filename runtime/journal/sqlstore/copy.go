package sqlstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rigger-dev/rigger/runtime/journal"
)

const (
	copyWorkers    = 16
	copyBatchBytes = 1 << 20

	beginCopy  = `UPDATE store SET copy_of = $1`
	finishCopy = `UPDATE store SET id = $1, installation = $2, copy_of = ''`
)

var (
	errDiffers   = errors.New("the other store lacks it or holds something else")
	errOtherData = errors.New("the target holds other data, so use an empty one")
)

// Copy copies every journal, the id and the installation from one store to
// another, and verifies the journals by reading them back. Nothing else may write
// to either store meanwhile.
//
// The target may hold only what the source does, so an interrupted copy can be
// run again. Until it has finished, [Store.Bind] refuses the target.
func Copy(ctx context.Context, from, to *Store) error {
	if err := copyStore(ctx, from, to); err != nil {
		return fmt.Errorf("copy store: %w", err)
	}
	return nil
}

func copyStore(ctx context.Context, from, to *Store) error {
	source, err := from.ownership(ctx)
	if err != nil {
		return err
	}
	if source.copyOf != "" {
		return fmt.Errorf("source: %w", errUnfinishedCopy)
	}
	if err := checkTarget(ctx, from, to, source.installation); err != nil {
		return err
	}
	if err := to.exec(ctx, "", nil, stmt(beginCopy, source.id)); err != nil {
		return err
	}
	if err := eachJournal(ctx, from, to, copyJournal); err != nil {
		return err
	}
	if err := eachJournal(ctx, from, to, checkContained); err != nil {
		return fmt.Errorf("verify: %w", err)
	}
	if err := to.exec(ctx, "", nil, stmt(finishCopy, source.id, source.installation)); err != nil {
		return err
	}
	to.id.Store(&source.id)
	return nil
}

// checkTarget refuses a target that holds anything which the source does not.
func checkTarget(ctx context.Context, from, to *Store, installation string) error {
	target, err := to.ownership(ctx)
	if err != nil {
		return err
	}
	if cmp.Or(target.installation, installation) != installation {
		return fmt.Errorf("%w: %w: %q", errOtherData, ErrOtherInstallation, target.installation)
	}
	err = eachJournal(ctx, to, from, checkContained)
	if errors.Is(err, errDiffers) {
		return fmt.Errorf("%w: %w", errOtherData, err)
	}
	return err
}

// eachJournal calls do for every journal of one store, several at a time so that
// they share commits.
func eachJournal(ctx context.Context, of, other *Store, do func(context.Context, *Store, *Store, Info) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyWorkers)
	for info, err := range of.List(ctx) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			return do(ctx, of, other, info)
		})
	}
	return group.Wait()
}

// copyJournal appends to the target whatever it lacks of a journal.
func copyJournal(ctx context.Context, from, to *Store, info Info) error {
	w, after, err := to.resume(ctx, info)
	if err != nil {
		return wrap("copy", info.ID, err)
	}
	var batch [][]byte
	size := 0
	for entry, err := range from.Read(ctx, info.ID, after) {
		if err != nil {
			return err
		}
		batch, size = append(batch, entry.Data), size+len(entry.Data)+1
		if size >= copyBatchBytes || entry.Sequence == info.Sequence {
			if err := w.Append(ctx, after, batch); err != nil {
				return err
			}
			after, batch, size = entry.Sequence, nil, 0
		}
	}
	return nil
}

// resume creates or claims a journal, and returns the sequence at which it ends.
func (s *Store) resume(ctx context.Context, info Info) (journal.Writer, int64, error) {
	held, err := s.stat(ctx, info.ID)
	if errors.Is(err, journal.ErrNotFound) {
		w, err := s.create(ctx, info, nil)
		return w, 0, err
	}
	if err != nil {
		return nil, 0, err
	}
	w, err := s.Claim(ctx, info.ID)
	return w, held.Sequence, err
}

// checkContained checks that a journal of part is all or the start of the same
// journal in whole.
func checkContained(ctx context.Context, part, whole *Store, info Info) error {
	held, err := whole.Stat(ctx, info.ID)
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	if err != nil || held.Name != info.Name || !held.CreatedAt.Equal(info.CreatedAt) {
		return wrap("compare", info.ID, errDiffers)
	}
	want, err := part.digest(ctx, info)
	if err != nil {
		return err
	}
	got, err := whole.digest(ctx, info)
	if err != nil {
		return err
	}
	if got != want {
		return wrap("compare", info.ID, errDiffers)
	}
	return nil
}

// digest hashes a journal's records up to info.Sequence.
func (s *Store) digest(ctx context.Context, info Info) (string, error) {
	hash := sha256.New()
	for entry, err := range s.Read(ctx, info.ID, 0) {
		if err != nil {
			return "", err
		}
		if entry.Sequence > info.Sequence {
			break
		}
		hash.Write(entry.Data)
		hash.Write(newline)
	}
	return string(hash.Sum(nil)), nil
}
