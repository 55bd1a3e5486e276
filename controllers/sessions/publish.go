package sessions

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// writeInterval spaces the writes that nobody waits for.
const writeInterval = time.Second

// publish writes the tracker's report if it is due, and says when to look again.
func (r *Reconciler) publish(ctx context.Context, t *tracker, s *v1alpha1.Session) (ctrl.Result, error) {
	if t.report == nil {
		return requeueAt(t.wakeAt, normalPriority), nil
	}
	before, after := s.Status, t.report.status(s)
	if due := t.wroteAt.Add(writeInterval); time.Now().Before(due) && !urgent(&before, &after) {
		priority := normalPriority
		if t.report.queued() {
			priority = backgroundPriority
		}
		return requeueAt(earliest(due, t.wakeAt), priority), nil
	}

	// A status that is further on comes from a replica that has taken over.
	if after.Journal.Sequence >= before.Journal.Sequence && !equality.Semantic.DeepEqual(before, after) && r.owns(t.key) {
		s.Status = after
		if written, err := r.writeStatus(ctx, s); !written {
			return ctrl.Result{}, err
		}
		t.version, t.wroteAt = s.ResourceVersion, time.Now()
		r.announce(s, &before)
	}
	t.report = nil
	return requeueAt(t.wakeAt, normalPriority), nil
}

// urgent reports that a Session has finished, or newly needs a person.
func urgent(before, after *v1alpha1.SessionStatus) bool {
	switch after.Phase {
	case v1alpha1.PhasePending, v1alpha1.PhaseRunning:
		return false
	case v1alpha1.PhaseAwaitingApproval:
		return len(newApprovals(before, after)) > 0
	case v1alpha1.PhaseSuspended:
		return before.Phase != after.Phase
	default:
		return true
	}
}
