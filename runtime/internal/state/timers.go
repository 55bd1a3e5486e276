package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// Timer is something that happens at a time. Timers run on the session's own
// clock, which begins at its start and stands still while it is suspended.
type Timer struct {
	Kind  TimerKind
	Agent identity.AgentID
	// ID is a request, a hustle or the index of a call, as the Kind has it.
	ID int64
}

// TimerKind says what a Timer ends.
type TimerKind int

// The kinds of Timer.
const (
	DeadlineTimer TimerKind = iota
	RequestTimer
	TurnTimer
	ApprovalTimer
	BackoffTimer
)

func (s *Session) clock(now time.Time) time.Duration {
	if s.Suspended {
		now = s.suspendedAt
	}
	return now.Sub(s.startedAt) - s.paused
}

// longest keeps sums of durations from overflowing.
const longest = 100 * 365 * 24 * time.Hour

func (s *Session) setTimer(t Timer, after time.Duration) {
	if after > 0 {
		s.timers[t] = s.clock(s.now) + min(after, longest)
	}
}

func (s *Session) setDeadline(e event.DeadlineSet) {
	s.Deadline = e.After
	delete(s.timers, Timer{Kind: DeadlineTimer})
	if e.After > 0 {
		s.timers[Timer{Kind: DeadlineTimer}] = min(e.After, longest)
	}
}

func (s *Session) setSuspended(e event.SuspendSet) {
	if s.Suspended {
		s.paused += max(0, s.now.Sub(s.suspendedAt))
	}
	s.Suspended, s.suspendedAt = e.Suspended, s.now
}

// WakeAt returns when the earliest timer is due, or zero if none is running.
func (s *Session) WakeAt() time.Time {
	if s.Suspended || len(s.timers) == 0 {
		return time.Time{}
	}
	earliest := 2 * longest
	for _, due := range s.timers {
		earliest = min(earliest, due)
	}
	return s.startedAt.Add(s.paused).Add(earliest)
}

// Due returns the timers that are due, earliest first.
func (s *Session) Due(now time.Time) []Timer {
	var due []Timer
	for t, at := range s.timers {
		if !s.Suspended && at <= s.clock(now) {
			due = append(due, t)
		}
	}
	slices.SortFunc(due, func(x, y Timer) int {
		return cmp.Or(cmp.Compare(s.timers[x], s.timers[y]), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Agent, y.Agent), cmp.Compare(x.ID, y.ID))
	})
	return due
}

// Armed reports whether a timer is still set.
func (s *Session) Armed(t Timer) bool {
	_, armed := s.timers[t]
	return armed
}
