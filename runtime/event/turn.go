package event

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// TurnStarted moves inputs from the queue into history, and begins a turn.
type TurnStarted struct {
	Inputs []int64 `json:"inputs"`
	// Timeout bounds a foreign turn.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// ModelCalled counts a model call before it is sent.
type ModelCalled struct {
	Model string `json:"model"`
}

// ModelReplied adds a reply to history. Its tool calls are known by their index.
type ModelReplied struct {
	Message inference.Message `json:"message"`
	Usage   inference.Usage   `json:"usage"`
	// Estimated reports that the provider gave no usable count of tokens.
	Estimated bool `json:"estimated,omitempty"`
}

// OutputRejected asks the model to repair an answer that broke the output schema.
type OutputRejected struct {
	Feedback string `json:"feedback"`
}

// TurnEnded ends a turn. A completed turn's answer is its last reply.
type TurnEnded struct {
	Reason Reason `json:"reason"`
	// Cause says what went wrong, unless the turn completed.
	Cause string `json:"cause,omitempty"`
	// Answer is set only where it differs from the last reply.
	Answer string `json:"answer,omitempty"`
}

// Status is how the requests that share the turn resolve.
func (e TurnEnded) Status() tool.ResponseStatus {
	switch e.Reason {
	case ReasonCompleted:
		return tool.ResponseCompleted
	case ReasonInterrupted:
		return tool.ResponseInterrupted
	case ReasonTimedOut:
		return tool.ResponseTimedOut
	default:
		return tool.ResponseFailed
	}
}

// AttemptFailed ends an attempt to call a model or a foreign agent, or to list tools.
type AttemptFailed struct {
	// Hustle is zero for an attempt of the agent's own turn.
	Hustle int64  `json:"hustle,omitempty"`
	Cause  string `json:"cause"`
	// Backoff is the wait before the next attempt.
	Backoff time.Duration `json:"backoff,omitempty"`
	// Overflow reports that the provider found the history too long.
	Overflow bool `json:"overflow,omitempty"`
}

// AttemptLost ends an attempt that was cut off by a restart or a suspension.
type AttemptLost struct {
	Hustle int64 `json:"hustle,omitempty"`
}

// BackoffEnded permits the next attempt.
type BackoffEnded struct {
	Hustle int64 `json:"hustle,omitempty"`
}

// ForeignCalled is an attempt to send a turn's input to a foreign agent or, once
// it was accepted, to wait for the answer.
type ForeignCalled struct{}

// ForeignAccepted proves a delivery, and says where to reattach.
type ForeignAccepted struct {
	Task foreign.Task `json:"task"`
}

// ForeignReplied adds a foreign agent's answer to history.
type ForeignReplied struct {
	Text string `json:"text"`
	// Next is where the agent's next message goes.
	Next foreign.Task `json:"next"`
}
