package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

// maxIDBytes bounds the ids that a remote chooses, since they are journaled.
const maxIDBytes = 1024

// turn follows one message to its answer.
type turn struct {
	task     foreign.Task
	accepted func(foreign.Task)
	// sent means that the message may have left, and taken that it has arrived.
	sent, taken bool
	// question is the status with which the task awaited this message. A server
	// may show it once more before it takes the message up.
	question *sdk.TaskStatus

	status sdk.TaskStatus
	output output
	// said is the agent's latest message, for a task that ends with no output.
	said string
}

// send delivers the message, and reads as much of the answer as comes back.
func (t *turn) send(ctx context.Context, p *peer, msg foreign.Message) error {
	if err := t.resume(ctx, p); err != nil {
		return err
	}
	req := &sdk.SendMessageRequest{
		Message: &sdk.Message{
			ID:        msg.ID,
			Role:      sdk.MessageRoleUser,
			Parts:     sdk.ContentParts{sdk.NewTextPart(msg.Text)},
			ContextID: t.task.ContextID,
			TaskID:    sdk.TaskID(t.task.ID),
		},
		// A blocking call would name its task only at the end, too late to reattach
		// or cancel.
		Config: &sdk.SendMessageConfig{ReturnImmediately: !p.streams},
	}
	t.sent = true
	for event, err := range p.SendStreamingMessage(ctx, req) {
		if err == nil {
			err = t.apply(event)
		}
		if err != nil || t.settled() {
			return err
		}
		bulk.ReaderOf(ctx).Digested()
	}
	if t.task.ID == "" {
		return errors.New("the reply ended without a task or an answer")
	}
	return nil
}

// resume looks at the task that awaits the message. One that has ended since
// would refuse it, so the message then starts a new task in the same context.
func (t *turn) resume(ctx context.Context, p *peer) error {
	if t.task.ID == "" {
		return nil
	}
	task, err := p.task(ctx, t.task.ID)
	if err != nil {
		return err
	}
	if task.Status.State.Terminal() {
		t.task.ID = ""
	} else if endsTurn(task.Status.State) {
		t.question = &task.Status
	}
	return nil
}

// undelivered reports whether a failed send provably did not reach the agent. A
// 503 is no proof: a gateway also gives it for an agent that died at work.
func (t *turn) undelivered(err error) bool {
	return !t.taken && (!t.sent || errors.Is(err, endpoint.ErrNotSent) || hasStatus(err, http.StatusTooManyRequests))
}

func (t *turn) apply(event sdk.Event) error {
	info := event.TaskInfo()
	if max(len(info.TaskID), len(info.ContextID)) > maxIDBytes {
		return fmt.Errorf("%w: the task's or context's id is longer than %d bytes", endpoint.ErrRefused, maxIDBytes)
	}
	switch e := event.(type) {
	case *sdk.Message:
		if t.taken {
			t.hear(e)
			return nil
		}
		// An agent may answer directly, with no task.
		t.task.ContextID = cmp.Or(e.ContextID, t.task.ContextID)
		t.status = sdk.TaskStatus{State: sdk.TaskStateCompleted, Message: e}
		return nil
	case *sdk.Task:
		t.output = output{}
		for _, artifact := range e.Artifacts {
			t.output.add(artifact, false)
		}
		if t.question != nil && reflect.DeepEqual(e.Status, *t.question) {
			return nil
		}
		if len(e.History) > 0 {
			t.hear(e.History[len(e.History)-1])
		}
		t.status = e.Status
	case *sdk.TaskStatusUpdateEvent:
		t.hear(t.status.Message)
		t.status = e.Status
	case *sdk.TaskArtifactUpdateEvent:
		t.output.add(e.Artifact, e.Append)
	}
	t.take(info)
	return t.output.check()
}

func (t *turn) hear(msg *sdk.Message) {
	if msg != nil && msg.Role == sdk.MessageRoleAgent {
		t.said = render(msg.Parts)
	}
}

func (t *turn) take(info sdk.TaskInfo) {
	t.question = nil
	if t.taken || info.TaskID == "" {
		return
	}
	t.taken = true
	t.task = foreign.Task{ContextID: cmp.Or(info.ContextID, t.task.ContextID), ID: string(info.TaskID)}
	t.accepted(t.task)
}

func (t *turn) settled() bool { return endsTurn(t.status.State) }

func endsTurn(state sdk.TaskState) bool {
	return state.Terminal() || state == sdk.TaskStateInputRequired || state == sdk.TaskStateAuthRequired
}
