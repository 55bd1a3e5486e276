package sessions

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// report is what a Session's status should say.
type report struct {
	phase v1alpha1.Phase
	// why replaces the phase's own reason and message, if set.
	why obstacle
	// progress is the view of the journal. Without one, status keeps what it had.
	progress *v1alpha1.SessionStatus
}

func pendingReport(why obstacle) *report { return &report{phase: v1alpha1.PhasePending, why: why} }

// cancelledReport ends a Session that has no journal to record that in. Whatever
// status last showed to be under way is over.
func cancelledReport(s *v1alpha1.Session) *report {
	last := s.Status.DeepCopy()
	last.PendingApprovals, last.PendingApprovalsTruncated = nil, false
	for i := range last.Children {
		if child := &last.Children[i]; child.State == string(tool.AgentWorking) {
			child.State, child.Outcome = string(tool.AgentUnavailable), string(tool.ResponseInterrupted)
		}
	}
	return &report{phase: v1alpha1.PhaseCancelled, progress: last}
}

func (r *report) queued() bool { return r != nil && r.why.queued() }

func (r *Reconciler) reportOf(s *v1alpha1.Session, v view.Session, held *obstacle) *report {
	rep := &report{phase: v1alpha1.Phase(v.Phase), progress: progressOf(v, s.Spec.Messages, r.store.ID())}
	switch {
	case v.Phase == view.Failed:
		rep.why = obstacle{string(v.Reason), v.Message}
	case v.Phase == view.Idle && v.Reason != "" && v.Reason != event.ReasonCompleted:
		rep.why = obstacle{string(v.Reason), "the last turn failed, and a message will start another: " + v.Message}
	case v.Phase == view.Running && held != nil:
		rep.why = *held
	}
	return rep
}

var phaseMessages = map[v1alpha1.Phase]string{
	v1alpha1.PhaseRunning:          "the agents are working",
	v1alpha1.PhaseAwaitingApproval: "decide on status.pendingApprovals in spec.approvals, or with kubectl rig approve",
	v1alpha1.PhaseIdle:             "add to spec.messages to go on, or set spec.interactive to false to finish",
	v1alpha1.PhaseSuspended:        "set spec.suspend to false to go on",
	v1alpha1.PhaseSucceeded:        "the answer is in status.output",
	v1alpha1.PhaseCancelled:        "the Session was cancelled",
}

// status lays the report over a Session's present status.
func (r *report) status(s *v1alpha1.Session) v1alpha1.SessionStatus {
	status := *cmp.Or(r.progress, &s.Status)
	status.Phase, status.ObservedGeneration = r.phase, s.Generation
	if r.phase.Finished() && status.CompletionTime == nil {
		status.CompletionTime = timeOf(time.Now())
	}

	verdict := v1alpha1.ConditionReady
	switch r.phase {
	case v1alpha1.PhasePending, v1alpha1.PhaseRunning, v1alpha1.PhaseAwaitingApproval:
		verdict = v1alpha1.ConditionReconciling
	case v1alpha1.PhaseFailed:
		verdict = v1alpha1.ConditionStalled
	default:
	}
	status.Conditions = append([]metav1.Condition(nil), s.Status.Conditions...)
	set := func(kind string, holds bool) {
		condition := metav1.Condition{
			Type:               kind,
			Status:             metav1.ConditionTrue,
			ObservedGeneration: s.Generation,
			Reason:             cmp.Or(r.why.reason, string(r.phase)),
			Message:            oneLine(cmp.Or(r.why.message, phaseMessages[r.phase])),
		}
		if !holds {
			condition.Status = metav1.ConditionFalse
		}
		if holds || kind == v1alpha1.ConditionReady {
			meta.SetStatusCondition(&status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, kind)
		}
	}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		set(kind, kind == verdict)
	}
	set(v1alpha1.ConditionFinished, r.phase.Finished())
	return status
}

// oneLine keeps a server's words, which people print raw, from acting on a terminal.
func oneLine(message string) string {
	const limit = 1000 // Also fits an Event's note.
	message = cut(message, limit)
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, message)
}
