package sessions

import (
	"context"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/session"
)

// remove aborts a deleted Session's calls, stops its remote tasks and deletes its journal.
func (r *Reconciler) remove(ctx context.Context, key request) error {
	loaded, owned := r.host.get(key.journalID()), r.owns(key)
	// Steering fails only if the run has stopped meanwhile.
	stopped := loaded != nil && loaded.Steer(ctx, control.Cancel{}) == nil
	if !stopped && owned && r.trackers.has(key) {
		r.cancelRemoteTasks(ctx, key)
	}
	r.forget(key)
	r.host.dismissWatchers(key.journalID())
	if !owned {
		return nil
	}
	if err := r.store.Delete(ctx, key.journalID()); err != nil {
		return fmt.Errorf("delete the journal: %w", err)
	}
	return nil
}

// cancelRemoteTasks loads a deleted Session only to cancel it, since its journal
// alone knows its remote tasks. No fault in this may hold up the journal's removal.
func (r *Reconciler) cancelRemoteTasks(ctx context.Context, key request) {
	build, err := r.pinned(ctx, key)
	if err != nil {
		return
	}
	for _, loop := range build.Bundle.Loops {
		if loop.Remote != nil {
			_, _ = build.Definition.Restore(ctx, session.Config{ID: key.journalID(), Controls: []control.Control{control.Cancel{}}})
			return
		}
	}
}
