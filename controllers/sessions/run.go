package sessions

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/session"
)

// run is one load of a Session. It lasts while calls are in flight.
type run struct {
	*session.Session
	key    request
	build  *manifest.Build
	closed atomic.Bool
	// drained reports that it was told to close, perhaps with work left to do.
	drained atomic.Bool
	// stale reports a commit since status was last taken.
	stale atomic.Bool
	// held says why the run is not allowed to make its calls, if so.
	held atomic.Pointer[obstacle]
	// hasSecrets reports that the Secrets of its calls were found.
	hasSecrets bool
	// lastSequence is where the journal ended when the run closed.
	lastSequence int64
}

// opener starts, restores or reopens a session.
type opener = func(context.Context, session.Config) (*session.Session, error)

// open starts or restores a session, and makes it the tracker's run.
func (r *Reconciler) open(ctx context.Context, t *tracker, s *v1alpha1.Session, next *run, config session.Config, begin opener) error {
	next.key = t.key
	config.ID, config.Controls = t.key.journalID(), controlsOf(s)
	config.CloseWhenQuiet, config.Admit, config.Observer = true, r.admission(ctx, next), r.observer(next, s)
	config.DrainTimeout, config.MaxJournalBytes = r.options.DrainTimeout, r.options.MaxJournalBytes
	err := r.host.load(next, func() (*session.Session, error) {
		if !r.owns(t.key) { // Asked again here, where no Rebalance can miss the run.
			return nil, errHandedOver
		}
		return begin(ctx, config)
	})
	if err != nil {
		return err
	}
	t.run = next
	r.reportRejected(s, next.Rejected())
	return nil
}

// admission is asked only for calls, so a Session that waits, for a person or a
// timer, needs no slot and no key. A run that makes any is first asked as it opens,
// which is the only time that ctx is used.
func (r *Reconciler) admission(ctx context.Context, current *run) func(int64) bool {
	return func(historyBytes int64) bool {
		why := r.slots.acquire(current.key, historyBytes)
		if why == nil && !current.hasSecrets {
			why = r.checkSecrets(ctx, current.build)
			current.hasSecrets = why == nil
		}
		current.held.Store(why)
		return why == nil
	}
}

// observer wakes the reconciler: at once if the run closes or needs a person,
// and otherwise when the next write is due.
func (r *Reconciler) observer(current *run, s *v1alpha1.Session) func(session.Update) {
	observe := func(session.Update) {}
	if r.options.Observe != nil {
		observe = r.options.Observe(s)
	}
	return func(update session.Update) {
		observe(update)
		if !update.Held {
			current.held.Store(nil)
		}
		switch {
		case update.Closed:
			if current.held.Load().queued() {
				r.slots.yield(current.key)
			} else {
				r.slots.release(current.key)
			}
			r.host.unload(current)
			r.enqueue(current.key, 0, normalPriority)
		case slices.ContainsFunc(update.Records, needsPerson):
			r.enqueue(current.key, 0, normalPriority)
		case !current.stale.Swap(true):
			r.enqueue(current.key, writeInterval, normalPriority)
		}
	}
}

func needsPerson(record event.Record) bool {
	_, asks := record.Event.(event.ApprovalRequested)
	return asks
}

// steer hands a changed spec to the run. If that has closed, the next load will
// take the spec.
func (r *Reconciler) steer(ctx context.Context, t *tracker, s *v1alpha1.Session) {
	err := t.run.Steer(ctx, controlsOf(s)...)
	if err == nil || errors.Is(err, control.ErrRejected) {
		r.reportRejected(s, err)
	} else if ctx.Err() == nil {
		t.run, t.wakeAt = nil, time.Now()
	}
}

// follow takes the run's status.
func (r *Reconciler) follow(ctx context.Context, t *tracker, s *v1alpha1.Session) {
	current := t.run
	current.stale.Store(false)
	closed := current.closed.Load() // Read first: only then is the status its last.
	status, err := current.Status()
	if err != nil {
		current.Close(ctx) // It has faulted, and is about to close if it has not.
		t.run = nil
		r.park(ctx, t, s, err)
		return
	}

	held := current.held.Load()
	t.report = r.reportOf(s, status, held)
	if !closed {
		return
	}
	current.lastSequence = status.Sequence
	t.run, t.lastRun, t.wakeAt = nil, weak.Make(current), time.Time{}
	if held != nil && !held.queued() {
		t.retryLater()
	} else {
		t.faults = 0
	}
	t.wakeAt = earliest(t.wakeAt, status.WakeAt)
	if t.poked.Load() || current.drained.Load() { // Its slot came, or it was handed back, while it was closing.
		t.wakeAt = time.Now()
	}
}

// earliest passes over a time that is not set.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// controlsOf translates the whole spec each time. The journal latches each
// control, so those that were acted on before do nothing.
func controlsOf(s *v1alpha1.Session) []control.Control {
	spec := s.Spec
	spec.Cancel = cancelled(s)
	return manifest.SessionControls(spec)
}

// cancelled includes a deletion that someone else's finalizer holds up.
func cancelled(s *v1alpha1.Session) bool { return s.Spec.Cancel || s.DeletionTimestamp != nil }
