package core

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// delegationTools returns the tools that an agent could use with success.
// Offering is not authority: authorize judges every call, offered or not.
func (b *Batch) delegationTools(a *state.Agent) []event.Tool {
	parent := b.loop(a)
	if len(parent.Delegates()) == 0 || a.Depth+1 >= b.s.Start.Limits.Depth {
		return nil
	}
	tools := []event.Tool{b.startTool(parent)}
	if parent.Delegation().Style == loop.DelegationManaged {
		tools = append(tools, managedTools...)
	}
	return tools
}

// property is a field of a flat schema, the only kind that every provider accepts.
type property struct {
	Type        string   `json:"type"`
	Description string   `json:"description"`
	Enum        []string `json:"enum,omitempty"`
}

type properties map[string]property

func offer(name, description string, fields properties, required ...string) event.Tool {
	schema := encode(struct {
		Type       string     `json:"type"`
		Properties properties `json:"properties"`
		Required   []string   `json:"required,omitempty"`
	}{"object", fields, required})
	return event.Tool{ToolSpec: inference.ToolSpec{Name: name, Description: description, Schema: json.RawMessage(schema)}}
}

var (
	agentID = property{Type: "string", Description: "The id of an agent that you started."}
	waiting = property{Type: "boolean", Description: "True by default. If false, go on at once; the answer comes later, as an agent_result message."}

	managedTools = []event.Tool{
		offer(tool.MessageAgent, "Send a further message to an agent that you started. It keeps its history.", properties{
			"agent_id":          agentID,
			"message":           {Type: "string", Description: "What to tell it."},
			"wait_for_response": waiting,
			"timeout_seconds":   {Type: "integer", Description: "Stop waiting after this long. The agent goes on, and its answer comes later."},
		}, "agent_id", "message"),
		offer(tool.ListAgents, "List the agents that you started, with their state.", properties{
			"agent_id": {Type: "string", Description: "Show only this agent."},
			"after":    {Type: "string", Description: "If a list was truncated, its last agent_id."},
		}),
		offer(tool.StopAgent, "Interrupt an agent that you started, and its own agents. It can be messaged again unless closed.", properties{
			"agent_id": agentID,
			"close":    {Type: "boolean", Description: "Close it for good."},
		}, "agent_id"),
	}
)

func (b *Batch) startTool(parent *loop.Definition) event.Tool {
	var description strings.Builder
	description.WriteString("Start an agent on a task. It sees only the instructions that you give it. Starts in one reply run in parallel.\n\nAgent types:")
	var types, modes, runtimes, efforts []string
	for _, name := range parent.Delegates() {
		target := b.plan.Loops[name]
		types = append(types, string(name))
		fmt.Fprintf(&description, "\n- %s: %s", name, target.Description())
		for _, mode := range target.Modes() {
			modes = append(modes, mode.Name)
			fmt.Fprintf(&description, "\n  agent_mode %s: %s", mode.Name, mode.Description)
		}
		for _, entry := range parent.Runtimes(name) {
			runtimes, efforts = append(runtimes, entry.Name), append(efforts, entry.Efforts...)
			fmt.Fprintf(&description, "\n  runtime %s: model %s, efforts %v", entry.Name, entry.Inference.Model.Name, entry.Efforts)
		}
	}

	fields := properties{
		"instructions":    {Type: "string", Description: "The task, with all that the agent needs to know."},
		"name":            {Type: "string", Description: "A short label for the agent."},
		"timeout_seconds": {Type: "integer", Description: "Interrupt the agent if it has not answered after this long."},
	}
	if parent.Delegation().Style == loop.DelegationManaged {
		fields["wait_for_response"] = waiting
	}
	fields.choice("agent_type", "The type of agent to start.", types)
	fields.choice("agent_mode", "A mode that is listed for that type.", modes)
	fields.choice("runtime", "A runtime that is listed for that type, in place of its own model.", runtimes)
	fields.choice("effort", "An effort that is listed for that runtime.", efforts)
	return offer(tool.StartAgent, text.Valid(description.String()), fields, "agent_type", "instructions")
}

// choice adds a field with an enum, unless there is nothing to choose from.
func (p properties) choice(name, description string, values []string) {
	if len(values) > 0 {
		slices.Sort(values)
		p[name] = property{Type: "string", Description: description, Enum: slices.Compact(values)}
	}
}
