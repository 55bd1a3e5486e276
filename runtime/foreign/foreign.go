// Package foreign is what the runtime needs from an agent that runs elsewhere.
package foreign

import (
	"context"
	"errors"
)

// Agent is a remote agent. One Agent serves many sessions at once.
type Agent interface {
	// Send delivers a message at most once and waits for the answer. It calls
	// accepted as soon as the remote names its task. An error before that, other
	// than ErrNotDelivered or ErrContextGone, leaves the delivery unknown.
	Send(ctx context.Context, msg Message, accepted func(Task)) (Answer, error)
	// Await waits for the answer of a task that was accepted earlier. The runtime
	// calls it after a restore, and after a Send that broke off once accepted.
	Await(ctx context.Context, task Task) (Answer, error)
	// Cancel asks the remote to stop a task.
	Cancel(ctx context.Context, task Task) error
}

var (
	// ErrNotDelivered marks a Send that certainly did not reach the agent and may
	// succeed later.
	ErrNotDelivered = errors.New("message was not delivered")
	// ErrContextGone reports that the remote no longer knows the conversation.
	ErrContextGone = errors.New("remote context is gone")
)

// Task locates work on the remote side.
type Task struct {
	ContextID string `json:"contextID,omitempty"`
	// ID is empty when no task is open.
	ID string `json:"id,omitempty"`
}

// Message is one input for a remote agent.
type Message struct {
	// ID is unique to the input.
	ID   string
	Text string
	// Task is the previous Answer's Next, or zero for a new conversation.
	Task Task
}

// Answer ends a foreign turn.
type Answer struct {
	// Text is the answer, the remote's request for more input, or the cause of
	// its failure.
	Text string
	// Failed reports that the remote refused, failed or cancelled the work.
	Failed bool
	// Next is where the next message goes. Its ID is set only while the task
	// waits for more input.
	Next Task
}
