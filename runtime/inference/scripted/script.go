package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Args are the arguments of a tool call.
type Args map[string]any

// Say is a reply that ends the turn with text.
func Say(text string) (inference.Reply, error) {
	return inference.Reply{Message: inference.Message{Text: text}}, nil
}

// Do is a reply that makes tool calls.
func Do(calls ...inference.ToolCall) (inference.Reply, error) {
	return inference.Reply{Message: inference.Message{ToolCalls: calls}}, nil
}

// Fail is a failed model call.
func Fail(kind inference.ErrorKind, cause string) (inference.Reply, error) {
	return inference.Reply{}, &inference.Error{Kind: kind, Err: errors.New(cause)}
}

// Call is a call to the named tool. A string is sent as it stands, so it may be
// bad JSON. Other arguments are encoded, and Call panics if they cannot be.
func Call(name string, args any) inference.ToolCall {
	switch args := args.(type) {
	case nil:
		return inference.ToolCall{Name: name, Arguments: "{}"}
	case string:
		return inference.ToolCall{Name: name, Arguments: args}
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		panic(fmt.Sprintf("scripted: encode the arguments of %s: %v", name, err))
	}
	return inference.ToolCall{Name: name, Arguments: string(encoded)}
}

// Start is a call that starts a child, and by default waits for its answer.
func Start(agentType, instructions string, optional ...Args) inference.ToolCall {
	return callWith(tool.StartAgent, Args{"agent_type": agentType, "instructions": instructions}, optional)
}

// Send is a call that sends a message to a child, and by default waits.
func Send(agentID, message string, optional ...Args) inference.ToolCall {
	return callWith(tool.MessageAgent, Args{"agent_id": agentID, "message": message}, optional)
}

// Stop is a call that interrupts a child.
func Stop(agentID string, optional ...Args) inference.ToolCall {
	return callWith(tool.StopAgent, Args{"agent_id": agentID}, optional)
}

// Close is a call that closes a child for good.
func Close(agentID string) inference.ToolCall { return Stop(agentID, Args{"close": true}) }

// Background is the optional argument that makes Start or Send return at once.
func Background() Args { return Args{"wait_for_response": false} }

func callWith(name string, args Args, optional []Args) inference.ToolCall {
	for _, more := range optional {
		maps.Copy(args, more)
	}
	return Call(name, args)
}

// Says is a script that always answers with text.
func Says(text string) Script {
	return func(context.Context, Request) (inference.Reply, error) { return Say(text) }
}

// Does is a script that always makes these calls.
func Does(calls ...inference.ToolCall) Script {
	return func(context.Context, Request) (inference.Reply, error) { return Do(calls...) }
}

// Steps plays one script for each step of a turn, and then repeats the last.
func Steps(first Script, rest ...Script) Script {
	steps := append([]Script{first}, rest...)
	return func(ctx context.Context, req Request) (inference.Reply, error) {
		return steps[min(req.Step(), len(rest))](ctx, req)
	}
}

// ByModel plays the script that is listed under the request's model name.
func ByModel(scripts map[string]Script) Script {
	return func(ctx context.Context, req Request) (inference.Reply, error) {
		script, ok := scripts[req.Model.Name]
		if !ok {
			return Fail(inference.Rejected, fmt.Sprintf("no script for the model %q", req.Model.Name))
		}
		return script(ctx, req)
	}
}

// BySystem plays the script under the longest key that the system prompt
// contains, and of equally long keys the first in order. The key "" is a default.
func BySystem(scripts map[string]Script) Script {
	keys := slices.SortedFunc(maps.Keys(scripts), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	return func(ctx context.Context, req Request) (inference.Reply, error) {
		for _, key := range keys {
			if strings.Contains(req.System, key) {
				return scripts[key](ctx, req)
			}
		}
		return Fail(inference.Rejected, fmt.Sprintf("no script for the system prompt %.80q", req.System))
	}
}
