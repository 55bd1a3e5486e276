// Package session runs one session of a rig. It is the thin shell around the
// pure core: it commits the core's records, only then starts their effects, and
// feeds the results back. A rig.Definition starts and restores sessions.
package session

import (
	"context"
	"errors"
	"sync"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

var (
	// ErrClosed reports that the Session no longer runs in this process, because
	// it has finished or was closed.
	ErrClosed = errors.New("session is closed")
	// ErrFaulted reports that a commit failed. Nothing recorded is lost: a restore
	// carries on from whatever the journal holds.
	ErrFaulted = errors.New("session has faulted")
	// ErrPrimerChanged refuses a restore under a rig whose primers differ.
	ErrPrimerChanged = core.ErrPrimerChanged
)

// Session is a session that is loaded in this process. It is safe for
// concurrent use. It runs until it finishes, faults or is closed.
type Session struct {
	config   Config
	plan     *core.Plan
	rejected error

	// mu is held from a decision until its commit, so that readers see only what
	// is durable.
	mu sync.Mutex
	// state is nil once Reopen has passed it on.
	state *state.Session
	fault error

	inbox chan command
	feed  feed
	// effects is the context of every call, and abort ends it.
	effects context.Context
	abort   context.CancelFunc
	// done is closed when the session takes no more commands.
	done chan struct{}

	// The rest belongs to the session's goroutine, until done is closed.
	log      *log
	running  map[int64]context.CancelFunc
	waiters  map[int64]chan<- tool.DelegateResult
	draining bool
	// held reports that Admit said no in the last commit.
	held bool
	// cancellations each close once a remote task has been told to stop, or the
	// time for that is over.
	cancellations []<-chan struct{}
}

// ID names the session and its journal.
func (s *Session) ID() identity.SessionID { return s.config.ID }

// Status returns the session as of its last commit. It fails only with ErrFaulted,
// or with ErrClosed after a Reopen.
func (s *Session) Status() (view.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkState(); err != nil {
		return view.Session{}, err
	}
	return s.state.View(), nil
}

// checkState says why the state is not to be read, if so. It needs the lock.
func (s *Session) checkState() error {
	if s.state == nil {
		return ErrClosed
	}
	return s.fault
}

// Steer applies controls in one commit. Those that cannot be applied are
// reported as control.ErrRejected, and do not hold up the others.
func (s *Session) Steer(ctx context.Context, controls ...control.Control) error {
	var rejected error
	if err := s.do(ctx, func(b *core.Batch) { rejected = b.Steer(controls...) }); err != nil {
		return err
	}
	return rejected
}

// Rejected reports which of the Config's controls could not be applied, as Steer would.
func (s *Session) Rejected() error { return s.rejected }

// Wait returns once the session is not Running: it has finished, or it is idle,
// suspended or awaiting an approval.
func (s *Session) Wait(ctx context.Context) (view.Session, error) {
	for {
		changed, closed := s.feed.commits.wait(), s.closed()
		s.mu.Lock()
		running := s.checkState() == nil && s.state.Phase() == view.Running
		s.mu.Unlock()
		if !running {
			return s.Status()
		}
		if closed {
			return view.Session{}, ErrClosed
		}
		select {
		case <-changed:
		case <-s.done:
		case <-ctx.Done():
			return view.Session{}, ctx.Err()
		}
	}
}

// Close unloads the session without ending it. No new call begins, and those in
// flight may finish until the DrainTimeout is over or ctx ends. A restore takes
// up whatever is left. Close may be called again, and on a finished Session.
func (s *Session) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, s.abort)()
	s.post(func(*core.Batch) { s.draining = true })
	<-s.done
	for _, told := range s.cancellations {
		select {
		case <-told:
		case <-ctx.Done():
		}
	}
}

func (s *Session) closed() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}
