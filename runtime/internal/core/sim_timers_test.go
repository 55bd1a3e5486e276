package core_test

import (
	"maps"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
)

// alarms holds when each timeout is due on the wall clock. A key is whatever the
// timeout ends: a request, a call, an attempt, an agent's turn or the session.
type alarms struct {
	due map[any]time.Time
	// origin is the session's start, moved on by every suspension.
	origin, suspendedAt time.Time
}

// timers runs before the other checks, which forget what a record ends.
func (o *oracle) timers(a *agent, r event.Record) {
	now := r.Time
	if o.suspended {
		now = o.suspendedAt
	}
	switch e := r.Event.(type) {
	case event.SessionStarted:
		o.origin = now
	case event.SuspendSet:
		o.postpone(max(0, r.Time.Sub(now)))
		o.suspendedAt = r.Time
	case event.DeadlineSet:
		o.arm(o, o.origin, e.After)
	case event.SessionEnded:
		o.disarm(o, now, e.Reason == event.ReasonDeadlineExceeded)
	case event.InputQueued:
		if e.Request != nil {
			o.arm(r.Sequence, now, e.Request.Timeout)
		}
	case event.RequestDetached:
		if !o.requests[e.Request].start {
			delete(o.due, e.Request)
		}
	case event.RequestResolved:
		delete(o.due, e.Request)
	case event.TurnStarted:
		o.arm(a, now, a.loop.definition.Remote().Timeout)
	case event.TurnEnded:
		o.disarm(a, now, e.Reason == event.ReasonTimedOut && a.parent == nil)
		delete(o.due, &a.attempt)
	case event.ApprovalRequested:
		o.arm(a.calls[e.Call], now, policyOf(e.Tool).ApprovalTimeout)
	case event.ApprovalDecided:
		delete(o.due, a.calls[e.Call])
	case event.ToolReturned:
		delete(o.due, a.calls[e.Call])
	case event.AttemptFailed:
		must(e.Backoff <= 5*time.Minute, "a backoff has no bound")
		o.arm(o.attemptOf(a, e.Hustle), now, e.Backoff)
	case event.BackoffEnded:
		o.disarm(o.attemptOf(a, e.Hustle), now, true)
	case event.HustleEnded:
		delete(o.due, o.attemptOf(a, e.Hustle))
	}
}

func (s *alarms) arm(key any, from time.Time, after time.Duration) {
	const century = 100 * 365 * 24 * time.Hour
	if delete(s.due, key); after > 0 {
		s.due[key] = from.Add(min(after, century))
	}
}

func (s *alarms) disarm(key any, now time.Time, fired bool) {
	due, armed := s.due[key]
	must(!fired || armed && !due.After(now), "a timer fired early")
	delete(s.due, key)
}

func (s *alarms) postpone(by time.Duration) {
	s.origin = s.origin.Add(by)
	for key, due := range s.due {
		s.due[key] = due.Add(by)
	}
}

// checkWakeAt demands that the shell is told to wake for the earliest timeout.
func (o *oracle) checkWakeAt(told time.Time) {
	var want time.Time
	if len(o.due) > 0 && !o.suspended {
		want = slices.MinFunc(slices.Collect(maps.Values(o.due)), time.Time.Compare)
	}
	must(told.Equal(want), "the session would wake at the wrong time")
}
