package core

import (
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
)

func taken(requests []*state.Request) []*state.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r *state.Request) bool { return !r.Taken })
}

// resolve closes requests to a child, and gives each its one answer.
func (b *Batch) resolve(child *state.Agent, requests []*state.Request, ended event.TurnEnded) {
	status, response := ended.Status(), ended.Cause
	if status == tool.ResponseCompleted {
		response = child.Answer
	}
	// All close first, so that each answer shows the state that the child ends in.
	requests = slices.Clone(requests)
	for _, r := range requests {
		b.emit(child, event.RequestResolved{Request: r.ID, Status: status})
	}
	for _, r := range requests {
		result := answerTo(r, status, response)
		switch parent := child.Parent; {
		case r.Call != nil:
			b.answerCall(r.Call, encode(result), status != tool.ResponseCompleted)
		case !r.Background:
			b.begin(0, parent, Resolve{Request: r.ID, Result: result})
			b.wake(parent)
		case parent.Tombstone != nil:
			b.emit(parent, event.HandBackDiscarded{Request: r.ID})
		default:
			b.emit(parent, event.InputQueued{Text: handBack(result), HandBack: r.ID})
		}
	}
}

func (b *Batch) timeOutRequest(r *state.Request) {
	if r.Start {
		b.timeOut(r.Child, "the agent did not answer within the timeout, and was interrupted")
		return
	}
	call := r.Call
	b.emit(r.Child, event.RequestDetached{Request: r.ID})
	result := answerTo(r, tool.ResponseTimedOut, "the agent is still working; its answer will come as an agent_result message")
	if call != nil {
		b.answerCall(call, encode(result), true)
	} else {
		b.begin(0, r.Child.Parent, Resolve{Request: r.ID, Result: result})
	}
}

// Detach notes that a Go caller has stopped waiting for a request, whose answer
// then comes as a hand-back.
func (b *Batch) Detach(request int64) {
	b.detach(request)
	b.settle()
}

func (b *Batch) detach(request int64) {
	if r := b.s.Requests[request]; r != nil && r.Call == nil && !r.Background {
		b.emit(r.Child, event.RequestDetached{Request: request})
	}
}
