package sessions

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/tool"
)

var parkedReasons = []string{v1alpha1.ReasonJournalLost, v1alpha1.ReasonJournalUnreadable, v1alpha1.ReasonStoreUnavailable}

// announce records an Event for each thing in a new status that a person should see.
func (r *Reconciler) announce(s *v1alpha1.Session, before *v1alpha1.SessionStatus) {
	after := &s.Status
	ready, was := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionReady), meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionReady)
	turnFailed := after.Phase == v1alpha1.PhaseIdle && ready.Reason != v1alpha1.ReasonIdle
	if (after.Phase == v1alpha1.PhaseFailed || turnFailed || slices.Contains(parkedReasons, ready.Reason)) && (was == nil || was.Reason != ready.Reason) {
		r.event(s, corev1.EventTypeWarning, ready.Reason, "Run", ready.Message)
	}

	limitReached := func(kind tool.DelegateErrorKind, name string, limit int32) {
		if after.Refusals[string(kind)] > 0 && before.Refusals[string(kind)] == 0 {
			r.event(s, corev1.EventTypeWarning, string(kind), "Delegate", fmt.Sprintf("an agent was refused a child by the %s limit of %d", name, limit))
		}
	}
	limitReached(tool.DelegateQuotaExceeded, "quota", after.Quota.Limit)
	limitReached(tool.DelegateDepthExceeded, "depth", after.Depth.Limit)

	for _, approval := range newApprovals(before, after) {
		// The id is in the action, since Events that differ only in their note are merged.
		r.event(s, corev1.EventTypeNormal, v1alpha1.ReasonAwaitingApproval, "Approve "+approval.ID,
			fmt.Sprintf("%s wants to call %s; approve or deny %s", approval.Loop, approval.Tool, approval.ID))
	}
}

func newApprovals(before, after *v1alpha1.SessionStatus) []v1alpha1.PendingApproval {
	return slices.DeleteFunc(slices.Clone(after.PendingApprovals), func(approval v1alpha1.PendingApproval) bool {
		return slices.ContainsFunc(before.PendingApprovals, func(known v1alpha1.PendingApproval) bool { return known.ID == approval.ID })
	})
}

// reportRejected tells of entries in a new spec that name nothing in the Session.
func (r *Reconciler) reportRejected(s *v1alpha1.Session, rejected error) {
	if rejected != nil && s.Generation != s.Status.ObservedGeneration {
		r.event(s, corev1.EventTypeWarning, v1alpha1.ReasonNotApplied, "Steer", rejected.Error())
	}
}

func (r *Reconciler) event(s *v1alpha1.Session, kind, reason, action, note string) {
	r.events.Eventf(s, nil, kind, reason, action, "%s", oneLine(note))
}
