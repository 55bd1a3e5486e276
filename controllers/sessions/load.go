package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"
	"weak"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/session"
)

// handoverPoll is how often a new owner looks whether the former one has drained.
const handoverPoll = 500 * time.Millisecond

var errJournalLost = errors.New("the store lacks this Session's journal")

// load gives the tracker a run, or a report of why it has none. The journal, and
// never status, decides whether the Session has started.
func (r *Reconciler) load(ctx context.Context, t *tracker, s *v1alpha1.Session) error {
	t.wakeAt, t.report = time.Time{}, nil
	if t.run = r.host.run(t.key.journalID()); t.run != nil {
		// It was handed over and back, or the replica was in doubt of its share.
		r.steer(ctx, t, s)
		return nil
	}
	defer func() {
		if t.run == nil && !t.report.queued() {
			r.slots.release(t.key)
		}
	}()

	info, err := r.findJournal(ctx, s)
	missing, shown := errors.Is(err, journal.ErrNotFound), s.Status.Journal
	switch {
	case missing && shown.Sequence == 0 && !fromBackup(s):
		return r.start(ctx, t, s)
	case missing || err == nil && info.Sequence < shown.Sequence:
		err = fmt.Errorf("%w: status shows %d records in store %q, and store %q has %d", errJournalLost, shown.Sequence, shown.StoreID, r.store.ID(), info.Sequence)
	case err == nil && t.version == "" && info.Sequence == shown.Sequence && awaitsOnlyAMessage(s):
		// Status says all, so a restart need not replay every idle conversation.
	case err == nil:
		err = r.restore(ctx, t, s, info.Sequence)
	}
	if err != nil {
		r.park(ctx, t, s, err)
	}
	return nil
}

func awaitsOnlyAMessage(s *v1alpha1.Session) bool {
	return s.Status.Phase == v1alpha1.PhaseIdle && s.Status.ObservedGeneration == s.Generation && s.Spec.ActiveDeadlineSeconds == nil
}

// fromBackup reports that Velero re-created the Session, under a new UID.
func fromBackup(s *v1alpha1.Session) bool {
	return s.Labels["velero.io/restore-name"] != "" || s.Labels["velero.io/backup-name"] != ""
}

// findJournal lets a Session from a backup adopt the journal that its name had.
func (r *Reconciler) findJournal(ctx context.Context, s *v1alpha1.Session) (sqlstore.Info, error) {
	key := requestFor(s)
	info, err := r.store.Stat(ctx, key.journalID())
	if !errors.Is(err, journal.ErrNotFound) || !fromBackup(s) {
		return info, err
	}
	if info, err = r.store.FindByName(ctx, key.String()); err != nil {
		return info, err
	}
	return info, r.store.Rekey(ctx, info.ID, key.journalID())
}

// restore goes on under the definitions that the journal has pinned.
func (r *Reconciler) restore(ctx context.Context, t *tracker, s *v1alpha1.Session, sequence int64) error {
	if !r.options.Share.Settled() {
		// Taking over now would repeat the calls that the former owner is finishing.
		if status, err := session.Inspect(ctx, r.store, t.key.journalID()); err != nil || status.InFlight > 0 {
			t.wakeAt = time.Now().Add(handoverPoll)
			return err
		}
	}
	build, begin, err := r.recall(ctx, t, sequence)
	if err != nil {
		return err
	}
	return r.open(ctx, t, s, &run{build: build}, session.Config{}, begin)
}

// recall returns a Session's pinned definitions and the way to open it: from the
// last run, if that is still in memory and ends at the same sequence as the
// journal, and otherwise by a replay.
func (r *Reconciler) recall(ctx context.Context, t *tracker, sequence int64) (*manifest.Build, opener, error) {
	last := t.lastRun.Value()
	t.lastRun = weak.Pointer[run]{}
	if last != nil && last.lastSequence == sequence {
		return last.build, last.Reopen, nil
	}
	build, err := r.pinned(ctx, t.key)
	if err != nil {
		return nil, nil, err
	}
	return build, build.Definition.Restore, nil
}

// pinned builds the definitions in a Session's journal.
func (r *Reconciler) pinned(ctx context.Context, key request) (*manifest.Build, error) {
	origin, err := session.ReadOrigin(ctx, r.store, key.journalID())
	if err != nil {
		return nil, err
	}
	build, err := r.resolver.Restore(key.Namespace, origin.Source)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", journal.ErrCorrupt, err)
	}
	return build, nil
}

// park leaves a Session Pending until a fault of its storage has passed. It never
// fails the Session, and never starts it over.
func (r *Reconciler) park(ctx context.Context, t *tracker, s *v1alpha1.Session, err error) {
	t.retryLater()
	var why obstacle
	switch {
	case ctx.Err() != nil || errors.Is(err, errStopping) || errors.Is(err, errHandedOver) || errors.Is(err, journal.ErrFenced) || errors.Is(err, journal.ErrExists):
		t.report = nil // Another writer has the journal, and reports on it.
		return
	case errors.Is(err, errJournalLost) || errors.Is(err, journal.ErrNotFound):
		why = obstacle{v1alpha1.ReasonJournalLost, fmt.Sprintf("%v; bring back the right store, or cancel or delete the Session", err)}
	case errors.Is(err, journal.ErrNewerFormat):
		why = obstacle{v1alpha1.ReasonJournalUnreadable, err.Error()}
	case errors.Is(err, journal.ErrCorrupt) || errors.Is(err, session.ErrPrimerChanged):
		why = obstacle{v1alpha1.ReasonJournalUnreadable, fmt.Sprintf("%v; restore the store from a backup, or cancel or delete the Session", err)}
	case cancelled(s):
		why = obstacle{v1alpha1.ReasonStoreUnavailable, fmt.Sprintf("nothing runs, but keep spec.cancel set until the store can record it; check its disk or database: %v", err)}
	default:
		why = obstacle{v1alpha1.ReasonStoreUnavailable, fmt.Sprintf("the Session goes on once the store works again; check its disk or database: %v", err)}
	}
	if t.faults == 1 {
		ctrl.LoggerFrom(ctx).Error(err, "Parked a Session", "reason", why.reason)
	}
	// With no journal to latch it in, a cancel is the way out.
	if cancelled(s) && why.reason != v1alpha1.ReasonStoreUnavailable {
		t.report = cancelledReport(s)
	} else {
		t.report = pendingReport(why)
	}
}
