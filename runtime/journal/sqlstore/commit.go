package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// A group stops growing at either limit.
const (
	maxGroupChanges = 256
	maxGroupBytes   = 4 << 20
)

var (
	errClosed = errors.New("store is closed")
	// errRolledBack marks a failed transaction that is known to have had no effect.
	errRolledBack = errors.New("transaction rolled back")
)

// statement is SQL with its arguments.
type statement struct {
	sql  string
	args []any
}

func stmt(sql string, args ...any) statement { return statement{sql, args} }

// change is one caller's share of a transaction. It applies if its first
// statement touches a row; if not, the others must do nothing. A refusal is thus
// no SQL error, and a group can be sent whole before any answer is known.
type change struct {
	journal    identity.SessionID
	statements []statement
	bytes      int
	// refusal is the caller's error if the change does not apply.
	refusal error
	done    chan error
}

// transactor is the way in which a database takes a transaction.
type transactor interface {
	// transact durably commits the changes in order, and reports which applied.
	transact(ctx context.Context, group []*change) (applied []bool, err error)
}

// committer commits together whatever changes arrived during the previous
// commit. Load shares the cost of a sync, and a lone change waits for nothing.
type committer struct {
	db       transactor
	timeout  time.Duration
	changes  chan *change
	stopping chan struct{}
	stopped  chan struct{}
}

func startCommitter(db transactor, timeout time.Duration) *committer {
	c := &committer{
		db:       db,
		timeout:  timeout,
		changes:  make(chan *change),
		stopping: make(chan struct{}),
		stopped:  make(chan struct{}),
	}
	go c.run()
	return c
}

func (c *committer) stop() error {
	close(c.stopping)
	<-c.stopped
	return nil
}

// commit returns once the change is durable or refused. A caller that gives up
// leaves its group undisturbed, so its change may still land.
func (c *committer) commit(ctx context.Context, ch *change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	timer := time.NewTimer(c.timeout)
	defer timer.Stop()
	ch.done = make(chan error, 1)
	queue, stopping := c.changes, c.stopping
	for {
		select {
		case queue <- ch:
			queue, stopping = nil, nil
		case <-stopping:
			return errClosed
		case err := <-ch.done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-timer.C:
			return fmt.Errorf("the database did not answer within %s: %w", c.timeout, context.DeadlineExceeded)
		}
	}
}

func (c *committer) run() {
	defer close(c.stopped)
	for {
		select {
		case first := <-c.changes:
			group := c.gather(first)
			// Replicas that lock rows in the same order do not deadlock.
			slices.SortStableFunc(group, func(a, b *change) int { return cmp.Compare(a.journal, b.journal) })
			ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
			c.settle(ctx, group)
			cancel()
		case <-c.stopping:
			return
		}
	}
}

// gather adds to first the changes that are waiting already.
func (c *committer) gather(first *change) []*change {
	group, bytes := []*change{first}, first.bytes
	for len(group) < maxGroupChanges && bytes < maxGroupBytes {
		select {
		case next := <-c.changes:
			group, bytes = append(group, next), bytes+next.bytes
		default:
			return group
		}
	}
	return group
}

// settle commits a group and answers its callers. If the database rejects the
// group, each change is tried alone, so that only those at fault fail.
func (c *committer) settle(ctx context.Context, group []*change) {
	applied, err := c.db.transact(ctx, group)
	for i, ch := range group {
		switch {
		case errors.Is(err, errRolledBack) && len(group) > 1:
			c.settle(ctx, group[i:i+1])
		case err != nil:
			ch.done <- err
		case applied[i]:
			ch.done <- nil
		default:
			ch.done <- ch.refusal
		}
	}
}
