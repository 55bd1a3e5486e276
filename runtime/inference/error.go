package inference

import "time"

// ErrorKind says what the runtime should do about a failed model call.
type ErrorKind int

const (
	// Rejected means that the same request would fail again: a bad key, say.
	Rejected ErrorKind = iota
	// Transient means that a later attempt may succeed: 429, 5xx, a lost
	// connection or a broken stream.
	Transient
	// ContextOverflow means that the history does not fit the model's window.
	ContextOverflow
)

// Error is a failed model call.
type Error struct {
	Kind ErrorKind
	// RetryAfter is the wait that the provider asked for, if any.
	RetryAfter time.Duration
	// Err is the cause. Its text is journaled and shown to users.
	Err error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return "the model's client gave no cause"
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
