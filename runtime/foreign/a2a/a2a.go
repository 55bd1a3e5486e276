// Package a2a reaches a remote agent over the Agent2Agent protocol, in version
// 1.0 or 0.3, by JSON-RPC or REST.
package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

// Agent is a remote agent. A fault that no retry can mend, such as a wrong token
// or a card that points elsewhere, comes back as a failed Answer.
type Agent struct {
	endpoint endpoint.Endpoint
	http     *http.Client
	bulk     bulk.Queue
	peer     atomic.Pointer[peer]
}

var _ foreign.Agent = (*Agent)(nil)

// New returns the agent at an Endpoint, whose URL is the agent's base URL or,
// if its path ends in .json, that of its card. It does not reach the agent yet.
func New(e endpoint.Endpoint) *Agent {
	return &Agent{endpoint: e, http: &http.Client{Transport: statusRecorder{e.Client().Transport}}, bulk: bulk.NewQueue()}
}

// Send implements foreign.Agent.
func (a *Agent) Send(ctx context.Context, msg foreign.Message, accepted func(foreign.Task)) (foreign.Answer, error) {
	t := &turn{task: msg.Task, accepted: accepted}
	err := a.try(ctx, func(ctx context.Context, p *peer) error { return t.send(ctx, p, msg) })
	switch {
	case err == nil && !t.settled():
		err = a.follow(ctx, t)
	case err != nil && t.undelivered(err):
		err = fmt.Errorf("%w: %w", foreign.ErrNotDelivered, err)
	}
	return a.conclude(ctx, t, err)
}

// Await implements foreign.Agent. It rides out an outage of up to five minutes.
func (a *Agent) Await(ctx context.Context, task foreign.Task) (foreign.Answer, error) {
	if task.ID == "" {
		return foreign.Answer{}, errors.New("remote agent: there is no task to wait for")
	}
	t := &turn{task: task, taken: true}
	return a.conclude(ctx, t, a.follow(ctx, t))
}

// Cancel implements foreign.Agent. A task that has ended or is gone is no error.
func (a *Agent) Cancel(ctx context.Context, task foreign.Task) error {
	if task.ID == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := a.try(ctx, func(ctx context.Context, p *peer) error {
		_, err := p.CancelTask(ctx, &sdk.CancelTaskRequest{ID: sdk.TaskID(task.ID)})
		if err != nil {
			// A task that has ended cannot be cancelled, and need not be.
			if current, readErr := p.task(ctx, task.ID); readErr == nil && current.Status.State.Terminal() {
				return nil
			}
		}
		return err
	})
	if err == nil || taskUnknown(err) {
		return nil
	}
	return a.endpoint.RedactError(ctx, fmt.Errorf("cancel remote task %q: %w", task.ID, err))
}

// conclude turns the end of a turn into what foreign.Agent promises.
func (a *Agent) conclude(ctx context.Context, t *turn, err error) (foreign.Answer, error) {
	if err == nil {
		answer := t.answer()
		if answer.Failed {
			answer.Text = a.endpoint.Redact(ctx, answer.Text)
		} else {
			answer.Text = a.endpoint.Redactor(ctx).Hide(answer.Text)
		}
		return answer, nil
	}
	if taskUnknown(err) && t.task != (foreign.Task{}) {
		return foreign.Answer{}, fmt.Errorf("%w: the agent does not know task %q of context %q", foreign.ErrContextGone, t.task.ID, t.task.ContextID)
	}
	err = a.endpoint.RedactError(ctx, fmt.Errorf("remote agent: %w", err))
	if ctx.Err() != nil || !hopeless(err) {
		return foreign.Answer{}, err
	}
	next := t.task
	if t.taken {
		next.ID = ""
	}
	return foreign.Answer{Text: err.Error(), Failed: true, Next: next}, nil
}
