package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// binding picks an agent's model: its parent's choice from the catalog, else its
// mode's, else its Loop's.
func (b *Batch) binding(a *state.Agent) inference.Binding {
	if a.Start.Runtime.Name != "" {
		entry, _ := resolveRuntime(b.loop(a.Parent), a.Start.Loop, a.Start.Runtime)
		entry.Inference.Model.Effort = cmp.Or(a.Start.Runtime.Effort, entry.Inference.Model.Effort)
		return entry.Inference
	}
	if mode, _ := b.loop(a).Mode(a.Start.Mode); mode.Inference.Client != nil {
		return mode.Inference
	}
	return b.loop(a).Inference()
}

// callModel begins the next step of a turn.
func (b *Batch) callModel(a *state.Agent) {
	if limit := b.loop(a).Limits().Steps; a.Turn.Steps >= limit {
		b.failTurn(a, event.ReasonStepLimitExceeded, fmt.Sprintf("%s took its %d steps without answering; raise its limits.steps or narrow the task", a.Start.Loop, limit))
		return
	}
	if a.Turn.MayFold && len(a.Queue) > 0 {
		b.emit(a, event.InputsFolded{Inputs: ids(a.Queue)})
	}
	binding := b.binding(a)
	if !b.makeRoom(a, binding.Model) || !b.affordCall() {
		return
	}
	op := b.emit(a, event.ModelCalled{Model: binding.Model.Name})
	b.begin(op, a, CallModel{Client: binding.Client, Request: inference.Request{
		Model:    binding.Model,
		System:   a.Setup.System,
		Messages: slices.Clip(a.History.Messages),
		Tools:    a.Setup.Specs,
	}})
}

// ModelReturned takes the result of a CallModel. Like every result, it is
// ignored if the effect has been aborted meanwhile.
func (b *Batch) ModelReturned(id int64, reply inference.Reply, err error) {
	switch op, wanted := b.s.Ops[id]; {
	case !wanted:
	case op.Hustle != nil:
		b.hustleReturned(op.Hustle, reply, err)
	case err != nil:
		b.modelFailed(op.Agent, err)
	default:
		b.modelReplied(op.Agent, reply)
	}
	b.settle()
}

func (b *Batch) modelFailed(a *state.Agent, err error) {
	failure := classify(err)
	if failure.Kind == inference.ContextOverflow {
		b.emit(a, event.AttemptFailed{Cause: brief(err.Error()), Overflow: true})
		return
	}
	if !b.retry(a, nil, err, failure.Kind == inference.Transient, failure.RetryAfter) {
		b.failTurn(a, event.ReasonModelError, fmt.Sprintf("the model of %s failed%s: %v", a.Start.Loop, afterAttempts(a.Turn.Attempts), err))
	}
}

func classify(err error) *inference.Error {
	if failure, ok := errors.AsType[*inference.Error](err); ok {
		return failure
	}
	return &inference.Error{Kind: inference.Rejected, Err: err}
}

func (b *Batch) modelReplied(a *state.Agent, reply inference.Reply) {
	message := wellFormed(reply, b.s.Sequence)
	usage, estimated := usageOf(reply, a.History.Bytes)
	b.emit(a, event.ModelReplied{Message: message, Usage: usage, Estimated: estimated})
	b.checkTokens()
	switch {
	case reply.Truncated:
		b.failTurn(a, event.ReasonOutputTruncated, fmt.Sprintf("the model of %s ran out of output tokens; raise its maxOutputTokens or ask for less", a.Start.Loop))
	case len(message.ToolCalls) == 0:
		b.judgeAnswer(a, message.Text)
	case b.verdict == nil:
		b.admitCalls(a.Turn.Step)
	}
}

// wellFormed makes a reply fit for a history that every provider accepts.
func wellFormed(reply inference.Reply, sequence int64) inference.Message {
	message := inference.Message{Role: inference.RoleAssistant, Text: text.Valid(reply.Message.Text)}
	if reply.Truncated {
		return message // Its calls may be cut off, so none is kept.
	}
	message.Opaque = text.Valid(reply.Message.Opaque)
	seen := make(map[string]bool, len(reply.Message.ToolCalls))
	for i, call := range reply.Message.ToolCalls {
		id := text.Valid(call.ID)
		for n := i; id == "" || seen[id]; n++ {
			id = fmt.Sprintf("call_%d_%d", sequence, n)
			message.Opaque = "" // It would replay the ids that were replaced.
		}
		seen[id] = true
		if text.Blank(call.Arguments) {
			call.Arguments = "{}"
		}
		message.ToolCalls = append(message.ToolCalls, inference.ToolCall{ID: id, Name: text.Valid(call.Name), Arguments: text.Valid(call.Arguments)})
	}
	return message
}
