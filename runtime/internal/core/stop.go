package core

import (
	"fmt"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Stopping takes one commit and waits for nothing. What was in flight is no
// longer among the state's Ops, so the shell aborts it and its result is ignored.

// interrupt stops an agent and its descendants, and leaves them idle.
func (b *Batch) interrupt(a *state.Agent, cause string) {
	ended := event.TurnEnded{Reason: event.ReasonInterrupted, Cause: cause}
	b.halt(a, ended)
	b.resolve(a, a.Requests, ended)
}

// timeOut stops an agent's present work. Requests that still wait get their turn.
func (b *Batch) timeOut(a *state.Agent, cause string) {
	ended := event.TurnEnded{Reason: event.ReasonTimedOut, Cause: cause}
	b.halt(a, ended)
	b.resolve(a, taken(a.Requests), ended)
}

// close turns a child and its descendants into tombstones.
func (b *Batch) close(a *state.Agent, reason event.CloseReason) {
	b.emit(a, event.AgentClosed{Reason: reason})
	for _, child := range a.Children {
		switch now := child.State(); {
		case now == tool.AgentUnavailable:
		case now == tool.AgentWorking && reason == event.ClosedSessionEnded:
			b.close(child, reason)
		default:
			b.close(child, event.ClosedAncestor)
		}
	}
	b.interrupt(a, fmt.Sprintf("the agent was closed (%s)", reason))
	b.cancelForeign(a, &a.Remote) // A task that waits for more input would wait for ever.
}

// halt ends all work of an agent and below it, deepest first, so that every
// answer is in before the turn that waits for it ends.
func (b *Batch) halt(a *state.Agent, ended event.TurnEnded) {
	for _, child := range a.Children {
		if child.Tombstone == nil {
			b.interrupt(child, ended.Cause)
		}
	}
	b.dropHustle(a.Compaction)
	if t := a.Turn; t != nil {
		if t.Step != nil {
			b.cutStep(t.Step)
		}
		b.cancelForeign(a, t.Accepted)
		b.endTurn(a, ended)
	}
	b.absorbQueue(a)
}

func (b *Batch) cutStep(step *state.Step) {
	for _, call := range step.Calls {
		switch {
		case call.Result != nil:
		case call.Sent:
			b.failCall(call, "The call was interrupted, and its outcome is unknown. "+checkFirst)
		default:
			b.failCall(call, "The call was interrupted before it ran.")
		}
	}
}

// absorbQueue keeps the hand-backs and messages of a stopped agent in its
// history, where they wake no one.
func (b *Batch) absorbQueue(a *state.Agent) {
	if a.Start.Foreign && b.verdict == nil {
		return // A remote never sees that history, so each message keeps its turn.
	}
	inputs := slices.DeleteFunc(slices.Clone(a.Queue), func(input *state.Input) bool { return input.Request != nil })
	if a.Tombstone != nil {
		for _, input := range inputs {
			b.emit(a, event.HandBackDiscarded{Request: input.HandBack})
		}
	} else if len(inputs) > 0 {
		b.emit(a, event.InputsFolded{Inputs: ids(inputs)})
	}
}
