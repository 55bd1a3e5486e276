package core

import (
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
)

const (
	maxAttempts   = 6
	firstBackoff  = 500 * time.Millisecond
	maxRetryAfter = 5 * time.Minute
)

// retry records a failed attempt of a hustle or, if h is nil, of the agent's
// turn. It reports whether another will follow.
func (b *Batch) retry(a *state.Agent, h *state.Hustle, err error, transient bool, retryAfter time.Duration) bool {
	failed := event.AttemptFailed{Cause: brief(err.Error())}
	var failures int
	if h != nil {
		failed.Hustle, failures = h.ID, h.Attempts.Failures
	} else {
		failures = a.Turn.Attempts.Failures
	}
	if transient && failures+1 < maxAttempts {
		// The jitter keeps siblings that failed together from returning together.
		backoff := time.Duration(float64(firstBackoff<<failures) * (1 + b.env.Random()/4))
		failed.Backoff = max(backoff, min(retryAfter, maxRetryAfter))
	}
	b.emit(a, failed)
	return failed.Backoff > 0
}

func afterAttempts(attempts state.Attempts) string {
	if attempts.Failures < 2 {
		return ""
	}
	return fmt.Sprintf(" after %d attempts", attempts.Failures)
}
