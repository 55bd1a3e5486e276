package event

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// SessionStarted is the first record of every journal.
type SessionStarted struct {
	// Revision is the rig's.
	Revision string `json:"revision"`
	// Source is the text from which the rig can be defined again, if any.
	Source string `json:"source,omitempty"`
	Limits Limits `json:"limits"`
	// Primers maps each primer to its policy revision.
	Primers map[identity.AgentName]string `json:"primers"`
	// ActivePrimer gets each message that names no primer.
	ActivePrimer identity.AgentName `json:"activePrimer"`
}

// InteractiveSet says whether the session waits for messages once it is at rest.
type InteractiveSet struct {
	Interactive bool `json:"interactive"`
}

// SuspendSet suspends or resumes the session. Its timers stand still between.
type SuspendSet struct {
	Suspended bool `json:"suspended"`
}

// DeadlineSet bounds the time from the session's start. Zero lifts the bound.
type DeadlineSet struct {
	After time.Duration `json:"after"`
}

// SessionEnded is the last record of a journal.
type SessionEnded struct {
	// Reason is ReasonCompleted, ReasonCancelled, or why the session failed.
	Reason  Reason `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Reason says why a turn or a session ended.
type Reason string

// The ways in which a turn or a session ends.
const (
	ReasonCompleted         Reason = "Completed"
	ReasonCancelled         Reason = "Cancelled"
	ReasonInterrupted       Reason = "Interrupted"
	ReasonTimedOut          Reason = "TimedOut"
	ReasonModelError        Reason = "ModelError"
	ReasonBudgetExceeded    Reason = "BudgetExceeded"
	ReasonStepLimitExceeded Reason = "StepLimitExceeded"
	ReasonEmptyOutput       Reason = "EmptyOutput"
	ReasonOutputInvalid     Reason = "OutputInvalid"
	ReasonOutputTruncated   Reason = "OutputTruncated"
	ReasonContextOverflow   Reason = "ContextOverflow"
	ReasonToolUnavailable   Reason = "ToolUnavailable"
	ReasonRemoteError       Reason = "RemoteError"
	ReasonDeliveryUnknown   Reason = "DeliveryUnknown"
	ReasonDeadlineExceeded  Reason = "DeadlineExceeded"
	ReasonJournalFull       Reason = "JournalFull"
)
