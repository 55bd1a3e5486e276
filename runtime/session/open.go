package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/tool"
)

var errNoStore = errors.New("the rig has no store; define it with rig.WithSessionStore")

// Start is how a rig.Definition starts a session.
func Start(ctx context.Context, plan *core.Plan, store journal.Store, config Config) (*Session, error) {
	if store == nil {
		return nil, errNoStore
	}
	config.ID = cmp.Or(config.ID, identity.SessionID(identity.New()))
	launch := core.Launch{Input: config.Input, Primer: config.Primer, Limits: config.Limits}
	s, err := open(ctx, plan, config, state.New(), &log{store: store, id: config.ID, name: config.Name},
		func(b *core.Batch) error { return b.Start(launch) })
	if err != nil {
		return nil, fmt.Errorf("start session %q: %w", config.ID, err)
	}
	return s, nil
}

// Restore is how a rig.Definition restores a session.
func Restore(ctx context.Context, plan *core.Plan, store journal.Store, config Config) (*Session, error) {
	if store == nil {
		return nil, errNoStore
	}
	l := &log{store: store, id: config.ID}
	replayed, err := l.replay(ctx)
	var s *Session
	if err == nil {
		s, err = open(ctx, plan, config, replayed, l, (*core.Batch).Restore)
	}
	if err != nil {
		return nil, fmt.Errorf("restore session %q: %w", config.ID, err)
	}
	return s, nil
}

// Reopen waits for the Session to close, and restores it from memory, so its cost
// does not grow with the journal. The Session that it returns takes this one's
// place. If another has written the journal meanwhile, the first commit fails with
// journal.ErrFenced. After any error, only a restore can go on.
func (s *Session) Reopen(ctx context.Context, config Config) (*Session, error) {
	config.ID = s.ID()
	kept, err := s.yieldState(ctx)
	var next *Session
	if err == nil {
		next, err = open(ctx, s.plan, config, kept, s.log, (*core.Batch).Restore)
	}
	if err != nil {
		return nil, fmt.Errorf("reopen session %q: %w", config.ID, err)
	}
	return next, nil
}

func (s *Session) yieldState(ctx context.Context) (*state.Session, error) {
	select {
	case <-s.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept, err := s.state, s.checkState()
	s.state = nil
	return kept, err
}

// open makes the first commit on the caller's goroutine, so that its error is
// the caller's, and then lets the session run.
func open(ctx context.Context, plan *core.Plan, config Config, st *state.Session, l *log, begin func(*core.Batch) error) (*Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// The session outlives this call. Nor may the commit be given up, since it could
	// still land, and a restore would take its calls for ones that were sent.
	ctx = context.WithoutCancel(ctx)
	config.DrainTimeout = cmp.Or(config.DrainTimeout, DefaultDrainTimeout)
	if config.Observer == nil {
		config.Observer = func(Update) {}
	}
	s := &Session{
		config:  config,
		plan:    plan,
		state:   st,
		log:     l,
		inbox:   make(chan command),
		done:    make(chan struct{}),
		running: map[int64]context.CancelFunc{},
		waiters: map[int64]chan<- tool.DelegateResult{},
	}
	records, effects, err := s.commit(ctx, func(b *core.Batch) error {
		if err := begin(b); err != nil {
			return err
		}
		s.rejected = b.Steer(config.Controls...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.effects, s.abort = context.WithCancel(ctx)
	s.act(records, effects)
	go s.run()
	return s, nil
}
