package core

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/schema"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const checkFirst = "It may have taken effect: check before you call it again."

// admitCalls carries out a reply's delegation, in the order of the calls, and
// answers the calls that can never run. runTools sees to the rest.
func (b *Batch) admitCalls(step *state.Step) {
	compiled := schemas{}
	for _, call := range step.Calls {
		if operation, delegates := operations[call.Name]; delegates {
			b.delegateCall(call, operation)
		} else if call.Tool == nil {
			b.failCall(call, fmt.Sprintf("There is no tool %.128q. Use one of the tools that you were offered.", call.Name))
		} else if err := compiled.checkArguments(call); err != nil {
			b.failCall(call, "The call was not made, as its arguments are invalid: "+brief(err.Error()))
		}
	}
}

// schemas compiles each tool's schema once, however many calls a reply makes.
type schemas map[*event.Tool]*schema.Schema

func (s schemas) checkArguments(call *state.Call) error {
	if !json.Valid([]byte(call.Arguments)) || !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") {
		return errors.New("they must be one JSON object")
	}
	if _, tried := s[call.Tool]; !tried {
		s[call.Tool], _ = schema.Compile(call.Tool.Schema)
	}
	// A schema that does not compile is left for its own server to enforce.
	if compiled := s[call.Tool]; compiled != nil {
		return compiled.Check(call.Arguments)
	}
	return nil
}

// runTools moves each call that is neither answered nor in flight.
func (b *Batch) runTools(step *state.Step) {
	for _, call := range step.SetCalls {
		if call.Result != nil || call.Op != 0 {
			continue
		}
		switch policy := call.Tool.Policy; {
		case !call.Sent && policy.MaxCalls > 0 && b.s.ToolUses[call.Tool.Origin] >= policy.MaxCalls:
			b.failCall(call, fmt.Sprintf("The call was not made: this session has used up its %d calls to %s.", policy.MaxCalls, call.Name))
		case policy.Approval != tool.ApprovalNever && !call.Approved:
			b.seekApproval(call)
		case step.Running < b.loop(call.Agent).Limits().ParallelToolCalls && !b.held():
			b.sendCall(call)
		}
	}
}

func (b *Batch) sendCall(call *state.Call) {
	a, origin := call.Agent, call.Tool.Origin
	sets := b.loop(a).ToolSets()
	set := sets[slices.IndexFunc(sets, func(set tool.Set) bool { return set.Name() == origin.Set })]
	b.begin(b.emit(a, event.ToolCalled{Call: call.Index, Tool: call.Name}), a, CallTool{
		Set:     set,
		Call:    tool.Call{Agent: a.ID, ID: call.StableID(), Name: origin.Name, Arguments: json.RawMessage(call.Arguments)},
		Timeout: cmp.Or(call.Tool.Policy.Timeout, tool.DefaultTimeout),
	})
	if b.s.ToolUses[origin] == call.Tool.Policy.MaxCalls {
		b.wakeAll() // No one should still be asked to approve a call that cannot run.
	}
}

// ToolReturned takes the result of a CallTool.
func (b *Batch) ToolReturned(id int64, result tool.Result, err error) {
	if op, wanted := b.s.Ops[id]; wanted {
		if err != nil {
			result = tool.Result{Text: err.Error(), IsError: true}
		}
		b.answerCall(op.Call, text.HeadAndTail(text.Valid(result.Text), b.loop(op.Agent).Limits().ToolResultBytes), result.IsError)
	}
	b.settle()
}

func (b *Batch) failCall(call *state.Call, message string) { b.answerCall(call, message, true) }

func (b *Batch) answerCall(call *state.Call, result string, isError bool) {
	b.dropHustle(call.Classification)
	b.emit(call.Agent, event.ToolReturned{Call: call.Index, Tool: text.Head(call.Name, maxToolName), Text: result, IsError: isError})
}
