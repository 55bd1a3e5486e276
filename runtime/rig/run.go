package rig

import (
	"context"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Start begins a session, and returns once its start is durable. A context that
// ends meanwhile stops neither that commit nor the session.
func (d *Definition) Start(ctx context.Context, config session.Config) (*session.Session, error) {
	return session.Start(ctx, &d.plan, d.store, config)
}

// Restore replays the journal of config.ID and resumes every open turn, under
// the limits that the session began with. A child whose Loop is gone or changed
// becomes a tombstone, and a changed primer is session.ErrPrimerChanged.
func (d *Definition) Restore(ctx context.Context, config session.Config) (*session.Session, error) {
	return session.Restore(ctx, &d.plan, d.store, config)
}

// Run takes one input to its answer. The error is nil only if the session
// succeeded. Whatever needs approvals, messages or a restore uses Start.
func (d *Definition) Run(ctx context.Context, input string) (view.Session, error) {
	s, err := d.Start(ctx, session.Config{Input: input})
	if err != nil {
		return view.Session{}, err
	}
	defer s.Close(ctx)
	status, err := s.Wait(ctx)
	switch {
	case err != nil:
		return status, fmt.Errorf("run session %q: %w", s.ID(), err)
	case status.Phase == view.AwaitingApproval:
		return status, fmt.Errorf("session %q needs an approval; restore it and decide", s.ID())
	case status.Phase != view.Succeeded:
		return status, fmt.Errorf("session %q failed: %s: %s", s.ID(), status.Reason, status.Message)
	}
	return status, nil
}
