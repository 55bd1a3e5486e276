package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

const (
	detailTimeout = 10 * time.Second
	// detailRest is how long a refusal by the transcript API is taken to hold.
	detailRest = time.Minute
)

// Snapshot returns the Session as it was last seen.
func (s *Session) Snapshot(ctx context.Context) (tree.Snapshot, error) {
	return (&detailer{session: s}).snapshot(ctx, s.seen.Load()), nil
}

// detailer adds to status what only the transcript API has, where it can.
type detailer struct {
	session   *Session
	refusal   error
	refusedAt time.Time
}

// snapshot takes the phase from status alone, so that a command never ends before
// kubectl would agree, and Pending keeps its reason.
func (d *detailer) snapshot(ctx context.Context, object *v1alpha1.Session) tree.Snapshot {
	s := fromStatus(object)
	if s.Sequence == 0 {
		return s
	}
	whole, err := d.read(ctx)
	if err != nil {
		s.Gaps.Cause = explain(err)
		return s
	}
	whole.Phase, whole.Reason, whole.Message, whole.AcceptedMessages = s.Phase, s.Reason, s.Message, s.AcceptedMessages
	return tree.Snapshot{Session: whole, Name: s.Name}
}

func (d *detailer) read(ctx context.Context) (view.Session, error) {
	if time.Since(d.refusedAt) < detailRest {
		return view.Session{}, d.refusal
	}
	ctx, cancel := context.WithTimeout(ctx, detailTimeout)
	defer cancel()
	transcripts := *d.session.client.transcripts
	transcripts.Patience = 0
	t, err := transcripts.Get(ctx, d.session.key)
	if lasting(err) {
		d.refusal, d.refusedAt = err, time.Now()
	}
	if err != nil {
		return view.Session{}, err
	}
	if t.UID != d.session.uid || t.Session.Sequence == 0 {
		return view.Session{}, errors.New("the operator has no journal of this Session")
	}
	return t.Session, nil
}

func fromStatus(object *v1alpha1.Session) tree.Snapshot {
	status := object.Status
	s := tree.Snapshot{
		Name: object.Name,
		Gaps: &tree.Gaps{Agents: status.ChildrenTruncated, Arguments: map[string]bool{}},
		Session: view.Session{
			Sequence: status.Journal.Sequence, Revision: status.Revision, AcceptedMessages: status.AcceptedMessages,
			Limits:    event.Limits{Depth: int(status.Depth.Limit), Quota: int(status.Quota.Limit)},
			QuotaUsed: int(status.Quota.Used), DepthReached: int(status.Depth.Reached),
			Usage: view.Usage{
				ModelCalls: status.Usage.ModelCalls, ToolCalls: status.Usage.ToolCalls,
				Usage: inference.Usage{InputTokens: status.Usage.InputTokens, OutputTokens: status.Usage.OutputTokens},
			},
			Refusals: map[tool.DelegateErrorKind]int64{},
		},
	}
	s.Phase, s.Reason, s.Message = phaseOf(object)
	s.Agents = slices.Concat(primersOf(object, s.Phase), childrenOf(status))
	if status.StartTime != nil {
		s.StartedAt = status.StartTime.Time
	}
	if status.CompletionTime != nil {
		s.EndedAt = status.CompletionTime.Time
	}
	for kind, count := range status.Refusals {
		s.Refusals[tool.DelegateErrorKind(kind)] = count
	}
	for _, a := range status.PendingApprovals {
		s.Approvals = append(s.Approvals, view.Approval{
			ID: a.ID, Agent: identity.AgentID(a.AgentID), Loop: identity.AgentName(a.Loop), Tool: a.Tool, Arguments: a.Arguments,
		})
		s.Gaps.Arguments[a.ID] = a.ArgumentsTruncated
	}
	return s
}

func phaseOf(object *v1alpha1.Session) (view.Phase, event.Reason, string) {
	status := object.Status
	phase := cmp.Or(view.Phase(status.Phase), tree.Pending)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case phase == view.Idle && status.ObservedGeneration < object.Generation:
		return view.Running, "", "" // The edit may be a message, whose answer is the one to wait for.
	case ready != nil && ready.Reason != string(phase):
		return phase, event.Reason(ready.Reason), ready.Message
	case phase == view.Succeeded, phase == view.Idle && status.Output != "":
		return phase, event.ReasonCompleted, ""
	default:
		return phase, "", ""
	}
}

// primersOf infers what it can, since status lists only children.
func primersOf(object *v1alpha1.Session, phase view.Phase) (primers []view.Agent) {
	primer := view.Agent{Loop: identity.AgentName(cmp.Or(object.Spec.Primer, "primer")), State: tool.AgentIdle}
	switch phase {
	case view.Running, view.AwaitingApproval:
		primer.State = tool.AgentWorking
	case view.Succeeded:
		primer.Outcome = tool.ResponseCompleted
	}
	for _, child := range object.Status.Children {
		primer.ID = identity.AgentID(child.ParentID)
		if child.Depth == 1 && !slices.ContainsFunc(primers, func(a view.Agent) bool { return a.ID == primer.ID }) {
			primers = append(primers, primer)
		}
	}
	return primers
}

func childrenOf(status v1alpha1.SessionStatus) (children []view.Agent) {
	tombstones := map[string]*view.Tombstone{}
	for _, t := range status.Tombstones {
		tombstones[t.ID] = &view.Tombstone{Reason: event.CloseReason(t.Reason), Time: t.Time.Time}
	}
	for _, c := range status.Children {
		children = append(children, view.Agent{
			ID: identity.AgentID(c.ID), Parent: identity.AgentID(c.ParentID), Name: c.Name, Loop: identity.AgentName(c.Loop), Depth: int(c.Depth),
			State: tool.AgentState(c.State), Outcome: tool.ResponseStatus(c.Outcome), Tombstone: tombstones[c.ID],
		})
	}
	return children
}
