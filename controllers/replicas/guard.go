package replicas

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

var errNoTenure = fmt.Errorf("%w: this replica does not hold its Lease", journal.ErrFenced)

// tenure is a replica's right to write, for one unbroken hold on its Lease.
type tenure struct {
	// ended is closed when the right is lost for good.
	ended <-chan struct{}
	proof atomic.Pointer[proof]
}

// proof says until when no peer can have evicted the replica.
type proof struct {
	until time.Time
	// replaced is closed when there is a later proof.
	replaced chan struct{}
}

func newTenure(ended <-chan struct{}) *tenure {
	t := &tenure{ended: ended}
	t.proof.Store(&proof{replaced: make(chan struct{})})
	return t
}

// extend reports whether the former proof had run out.
func (t *tenure) extend(until time.Time) (lapsed bool) {
	former := t.proof.Swap(&proof{until: until, replaced: make(chan struct{})})
	close(former.replaced)
	return !time.Now().Before(former.until)
}

// doubt returns how long ago the proof ran out. It is negative while that holds.
func (t *tenure) doubt() time.Duration { return time.Since(t.proof.Load().until) }

// await returns once the tenure is proven or has ended.
func (t *tenure) await(ctx context.Context) error {
	for {
		select {
		case <-t.ended:
			return errNoTenure
		default:
		}
		p := t.proof.Load()
		if time.Now().Before(p.until) {
			return nil
		}
		select {
		case <-p.replaced:
		case <-t.ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// within asks again after the write, since that announces calls: a replica that
// froze while committing must not make them once another has taken over.
func (t *tenure) within(ctx context.Context, write func() error) error {
	if err := t.await(ctx); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return t.await(ctx)
}

// Guard returns the store as Sessions must write to it. While the replica cannot
// prove that it holds its Lease, writes wait: they go through if it still does,
// and are fenced if not. The database alone would let a woken replica write to
// any journal that its new owner has not claimed yet.
func (m *Member) Guard() journal.Store { return guardedStore{m.store, m} }

type guardedStore struct {
	journal.Store
	member *Member
}

func (s guardedStore) Create(ctx context.Context, id identity.SessionID, name string, records [][]byte) (journal.Writer, error) {
	return s.open(ctx, func() (journal.Writer, error) { return s.Store.Create(ctx, id, name, records) })
}

func (s guardedStore) Claim(ctx context.Context, id identity.SessionID) (journal.Writer, error) {
	return s.open(ctx, func() (journal.Writer, error) { return s.Store.Claim(ctx, id) })
}

func (s guardedStore) open(ctx context.Context, open func() (journal.Writer, error)) (journal.Writer, error) {
	now := s.member.standing.Load()
	// A store that has only just been reached may prove not to be the peers'.
	if now == nil || now.store != s.member.storeRef() {
		return nil, errNoTenure
	}
	var writer journal.Writer
	err := now.tenure.within(ctx, func() (err error) {
		writer, err = open()
		return err
	})
	if err != nil {
		return nil, err
	}
	return guardedWriter{writer, now.tenure}, nil
}

type guardedWriter struct {
	writer journal.Writer
	tenure *tenure
}

func (w guardedWriter) Append(ctx context.Context, after int64, records [][]byte) error {
	return w.tenure.within(ctx, func() error { return w.writer.Append(ctx, after, records) })
}
