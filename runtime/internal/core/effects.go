package core

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Effect is work for the shell, to begin once the Batch is committed.
type Effect struct {
	// Op goes back to the core with the result. It is zero if none is expected.
	Op    int64
	Agent identity.AgentID
	// Do is one of the types below.
	Do any
}

// CallModel is answered by Batch.ModelReturned.
type CallModel struct {
	Client  inference.Client
	Request inference.Request
	// Internal marks a hustle, whose text is not the agent's.
	Internal bool
}

// ListTools is answered by Batch.ToolsListed.
type ListTools struct {
	Sets []tool.Set
}

// CallTool is answered by Batch.ToolReturned. The shell completes the Call with
// the session's id and a controller.
type CallTool struct {
	Set     tool.Set
	Call    tool.Call
	Timeout time.Duration
}

// CallForeign is answered by Batch.ForeignAccepted and Batch.ForeignReturned.
type CallForeign struct {
	Remote  foreign.Agent
	Message foreign.Message
	// Accepted, if set, is the task to wait for in place of sending the Message.
	Accepted *foreign.Task
}

// CancelForeign stops a remote task, as far as it can.
type CancelForeign struct {
	Remote foreign.Agent
	Task   foreign.Task
}

// Resolve answers a Go caller that waits for a request.
type Resolve struct {
	Request int64
	Result  tool.DelegateResult
}

func (b *Batch) begin(op int64, a *state.Agent, do any) {
	b.effects = append(b.effects, Effect{Op: op, Agent: a.ID, Do: do})
}
