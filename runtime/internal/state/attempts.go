package state

import (
	"errors"

	"github.com/rigger-dev/rigger/runtime/event"
)

var errNoAttempt = errors.New("no such attempt is under way")

// attempts finds those of one of an agent's hustles or, for zero, of its turn.
func (s *Session) attempts(a *Agent, hustleID int64) *Attempts {
	if h := s.hustle(a, hustleID); h != nil {
		return &h.Attempts
	}
	if hustleID == 0 && a.Turn != nil {
		return &a.Turn.Attempts
	}
	return &Attempts{}
}

func (s *Session) attempt(attempts *Attempts, op Op) error {
	if attempts.Busy() {
		return errors.New("an attempt is under way already")
	}
	attempts.Op = s.Sequence
	s.Ops[s.Sequence] = op
	return nil
}

func (s *Session) succeed(attempts *Attempts) {
	delete(s.Ops, attempts.Op)
	attempts.Op, attempts.Failures = 0, 0
}

func (s *Session) loseAttempt(attempts *Attempts) error {
	if attempts.Op == 0 {
		return errNoAttempt
	}
	delete(s.Ops, attempts.Op)
	attempts.Op = 0
	return nil
}

func (s *Session) failAttempt(a *Agent, e event.AttemptFailed) error {
	attempts := s.attempts(a, e.Hustle)
	if err := s.loseAttempt(attempts); err != nil {
		return err
	}
	attempts.Failures++
	attempts.BackingOff = e.Backoff > 0
	s.setTimer(Timer{BackoffTimer, a.ID, e.Hustle}, e.Backoff)
	switch {
	case !e.Overflow:
	case e.Hustle == 0:
		a.Turn.Overflowed = true
	default:
		s.hustle(a, e.Hustle).Overflows++
	}
	return nil
}

func (s *Session) endBackoff(a *Agent, e event.BackoffEnded) error {
	attempts := s.attempts(a, e.Hustle)
	if !attempts.BackingOff {
		return errNoAttempt
	}
	attempts.BackingOff = false
	delete(s.timers, Timer{BackoffTimer, a.ID, e.Hustle})
	return nil
}
