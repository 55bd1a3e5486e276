package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Phase sums up what the session is doing.
func (s *Session) Phase() view.Phase {
	switch {
	case s.End != nil && s.End.Reason == event.ReasonCompleted:
		return view.Succeeded
	case s.End != nil && s.End.Reason == event.ReasonCancelled:
		return view.Cancelled
	case s.End != nil:
		return view.Failed
	case s.Suspended:
		return view.Suspended
	case len(s.Pending) > 0:
		return view.AwaitingApproval
	case s.AtRest() && s.Interactive:
		return view.Idle
	default:
		return view.Running
	}
}

// View returns a snapshot that shares nothing mutable with the Session.
func (s *Session) View() view.Session {
	v := view.Session{
		Sequence:         s.Sequence,
		Revision:         s.Start.Revision,
		Phase:            s.Phase(),
		StartedAt:        s.startedAt,
		WakeAt:           s.WakeAt(),
		InFlight:         len(s.Ops),
		Output:           s.output,
		Limits:           s.Start.Limits,
		QuotaUsed:        s.QuotaUsed,
		DepthReached:     s.depthReached,
		Usage:            s.Usage,
		Refusals:         maps.Clone(s.refusals),
		Agents:           make([]view.Agent, len(s.Started)),
		Approvals:        s.pendingApprovals(),
		AcceptedMessages: slices.Clone(s.accepted),
	}
	for i, a := range s.Started {
		v.Agents[i] = a.view()
	}
	if s.End != nil {
		v.Reason, v.Message, v.EndedAt = s.End.Reason, s.End.Message, s.now
	} else if v.Phase == view.Idle {
		v.Reason, v.Message = s.LastTurn.Reason, s.LastTurn.Cause
	}
	return v
}

func (a *Agent) view() view.Agent {
	v := view.Agent{
		ID:        a.ID,
		Parent:    a.Start.Parent,
		Name:      a.Start.Name,
		Loop:      a.Start.Loop,
		Depth:     a.Depth,
		Mode:      a.Start.Mode,
		Runtime:   a.Start.Runtime,
		State:     a.State(),
		Cause:     a.Last.Cause,
		Answer:    a.Answer,
		Usage:     a.usage,
		StartedAt: a.startedAt,
		ActiveAt:  a.activeAt,
	}
	if a.Last.Reason != "" {
		v.Outcome = a.Last.Status()
	}
	if a.Tombstone != nil {
		v.Tombstone = new(*a.Tombstone)
	}
	return v
}

func (s *Session) pendingApprovals() []view.Approval {
	var approvals []view.Approval
	for _, c := range slices.SortedFunc(maps.Values(s.Pending), func(x, y *Call) int { return cmp.Compare(x.askedAt, y.askedAt) }) {
		approvals = append(approvals, view.Approval{
			ID: c.Approval, Agent: c.Agent.ID, Loop: c.Agent.Start.Loop, Tool: c.Tool.Origin.Name, Arguments: c.Arguments,
		})
	}
	return approvals
}
