package core

import (
	"cmp"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// maxListed bounds the children in one status result.
const maxListed = 256

// Caller is Go code that acts for a parent.
type Caller struct {
	Agent identity.AgentID
	// Op is the tool call within which it acts, or zero.
	Op int64
}

// operation is one use of a parent's authority, by its model or by Go code.
type operation struct {
	tool.DelegateRequest
	parent *state.Agent
	// call is nil for Go code.
	call *state.Call
	// malformed says why the model's arguments could not be read.
	malformed error
	// cutOff reports that the tool call for which Go code acts is over.
	cutOff bool
}

// Delegate performs an operation for Go code. If the result has to be waited
// for, it returns the request that a Resolve effect will answer.
func (b *Batch) Delegate(caller Caller, req tool.DelegateRequest) (result tool.DelegateResult, wait int64, err error) {
	defer b.settle()
	parent := b.s.Agents[caller.Agent]
	if b.s.End != nil || b.env.Draining {
		return result, 0, Unavailable(b.loop(parent), req)
	}
	_, inFlight := b.s.Ops[caller.Op]
	result, wait, refusal := b.perform(operation{DelegateRequest: req, parent: parent, cutOff: caller.Op != 0 && !inFlight})
	if refusal != nil {
		return result, 0, refusal
	}
	return result, wait, nil
}

// delegateCall performs an operation for a model.
func (b *Batch) delegateCall(call *state.Call, kind tool.DelegateOperation) {
	req, malformed := parseRequest(kind, call.Arguments)
	switch result, wait, refusal := b.perform(operation{DelegateRequest: req, parent: call.Agent, call: call, malformed: malformed}); {
	case refusal != nil:
		b.failCall(call, encode(refusal))
	case wait == 0:
		b.answerCall(call, encodeResult(kind, result), false)
	}
}

func (b *Batch) perform(op operation) (result tool.DelegateResult, wait int64, refusal *tool.DelegateError) {
	if refusal := b.authorize(&op); refusal != nil {
		b.emit(op.parent, event.DelegationRefused{Refusal: *refusal})
		return result, 0, refusal
	}
	child := b.s.Agents[op.DelegateID]
	switch op.Operation {
	case tool.DelegateStatus:
		return list(op.parent, child, op.After), 0, nil
	case tool.DelegateInterrupt:
		return b.stop(child, op.Close), 0, nil
	case tool.DelegateStart:
		child = b.startLoop(event.LoopStarted{Parent: op.parent.ID, Loop: op.Agent, Name: text.Valid(op.Name), Mode: op.Mode, Runtime: op.Runtime})
	case tool.DelegateSend:
	}
	r := b.request(child, op)
	if !op.Background {
		return result, r.ID, nil
	}
	if child.Turn == nil {
		b.takeNextInput(child) // So that the receipt can tell that it took its own turn.
	}
	return receipt(r), 0, nil
}

func (b *Batch) request(child *state.Agent, op operation) *state.Request {
	request := event.Request{Start: op.Operation == tool.DelegateStart, Background: op.Background}
	// A message's timeout ends only the wait, and in the background there is none.
	if request.Start || !op.Background {
		request.Timeout = op.Timeout
	}
	if op.call != nil && !op.Background {
		request.Call = new(op.call.Index)
	}
	return b.s.Requests[b.emit(child, event.InputQueued{Text: text.Valid(op.Message), Request: &request})]
}

func (b *Batch) stop(child *state.Agent, forGood bool) tool.DelegateResult {
	previous := child.State()
	if forGood {
		b.close(child, event.ClosedByParent)
	} else {
		b.interrupt(child, "the agent was stopped")
	}
	return tool.DelegateResult{AgentID: child.ID, PreviousState: previous, State: child.State()}
}

// list describes one child if there is one, and else a page of them all.
func list(parent, only *state.Agent, after identity.AgentID) tool.DelegateResult {
	children := []*state.Agent{only}
	if only == nil {
		children = slices.DeleteFunc(slices.Clone(parent.Children), func(child *state.Agent) bool { return child.ID <= after })
		slices.SortFunc(children, func(x, y *state.Agent) int { return cmp.Compare(x.ID, y.ID) })
	}
	result := tool.DelegateResult{Agents: []tool.DelegateInfo{}, Truncated: len(children) > maxListed}
	for _, child := range children[:min(len(children), maxListed)] {
		result.Agents = append(result.Agents, tool.DelegateInfo{
			AgentID:        child.ID,
			Name:           child.Start.Name,
			AgentType:      child.Start.Loop,
			State:          child.State(),
			QueuedMessages: child.QueuedRequests(),
			Mode:           child.Start.Mode,
			Runtime:        child.Start.Runtime.Name,
			Effort:         child.Start.Runtime.Effort,
		})
	}
	return result
}
