package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	maxMessageBytes = 192 << 10
	maxNameBytes    = 256
	maxTimeout      = 24 * time.Hour
	maxQueued       = 64
)

func refuse(kind tool.DelegateErrorKind, format string, args ...any) *tool.DelegateError {
	return &tool.DelegateError{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// authorize is the one gate on delegation. It runs the checks in the order of
// the refusal kinds, and changes nothing but the runtime, which it resolves.
func (b *Batch) authorize(op *operation) *tool.DelegateError {
	if refusal := checkOperation(b.loop(op.parent), op.DelegateRequest); refusal != nil {
		return refusal
	}
	if err := cmp.Or(op.malformed, checkBounds(op.DelegateRequest)); err != nil {
		return refuse(tool.DelegateInvalidArguments, "invalid arguments: %v", err)
	}
	checkTarget := b.checkChild
	if op.Operation == tool.DelegateStart {
		checkTarget = b.checkStart
	}
	if refusal := checkTarget(op); refusal != nil {
		return refusal
	}
	return b.checkCapacity(op)
}

// Unavailable is the refusal of any operation on a session that takes none.
func Unavailable(parent *loop.Definition, req tool.DelegateRequest) error {
	if refusal := checkOperation(parent, req); refusal != nil {
		return refusal
	}
	return refuse(tool.DelegateSessionUnavailable, "the session has ended, is closing or has faulted")
}

// checkOperation takes a nil parent for one whose definition is gone.
func checkOperation(parent *loop.Definition, req tool.DelegateRequest) *tool.DelegateError {
	switch req.Operation {
	case tool.DelegateStart, tool.DelegateSend, tool.DelegateInterrupt, tool.DelegateStatus:
	default:
		return refuse(tool.DelegateUnknownOperation, "there is no operation %.64q", req.Operation)
	}
	managed := parent != nil && parent.Delegation().Style == loop.DelegationManaged
	if !managed && (req.Operation != tool.DelegateStart || req.Background) {
		return refuse(tool.DelegateActionUnavailable, "you may only start an agent and wait for its answer")
	}
	return nil
}

func checkBounds(req tool.DelegateRequest) error {
	if req.Operation != tool.DelegateStart && req.Operation != tool.DelegateSend {
		return nil
	}
	switch field := messageField(req.Operation); {
	case text.Blank(req.Message):
		return fmt.Errorf("%s is blank", field)
	case len(req.Message) > maxMessageBytes:
		return fmt.Errorf("%s has %d bytes, and may have %d", field, len(req.Message), maxMessageBytes)
	case len(req.Name) > maxNameBytes:
		return fmt.Errorf("name has %d bytes, and may have %d", len(req.Name), maxNameBytes)
	case req.Timeout < 0 || req.Timeout > maxTimeout:
		return fmt.Errorf("timeout_seconds must lie between 0 and %.0f", maxTimeout.Seconds())
	}
	return nil
}

func (b *Batch) checkStart(op *operation) *tool.DelegateError {
	parent := b.loop(op.parent)
	if text.Blank(string(op.Agent)) {
		return refuse(tool.DelegateUnknownAgent, "agent_type is missing")
	}
	if parent == nil || !parent.MayDelegateTo(op.Agent) {
		return refuse(tool.DelegateUnauthorizedAgent, "you may not start %.128q; use an agent_type that %s lists", op.Agent, tool.StartAgent)
	}
	if _, declared := b.plan.Loops[op.Agent].Mode(op.Mode); op.Mode != "" && !declared {
		return refuse(tool.DelegateUnknownMode, "%s has no mode %.128q; use one that is listed for it, or none", op.Agent, op.Mode)
	}
	if op.Runtime == (tool.DelegateRuntime{}) {
		return nil
	}
	entry, refusal := resolveRuntime(parent, op.Agent, op.Runtime)
	op.Runtime.Name = entry.Name
	return refusal
}

// resolveRuntime finds a selection in the parent's catalog. An effort alone
// selects the first entry that lists it. The refusals reveal nothing.
func resolveRuntime(parent *loop.Definition, target identity.AgentName, wanted tool.DelegateRuntime) (loop.Runtime, *tool.DelegateError) {
	kind := tool.DelegateRuntimeUnavailable
	for _, entry := range parent.Runtimes(target) {
		if (wanted.Name == "" || wanted.Name == entry.Name) && (wanted.Effort == "" || slices.Contains(entry.Efforts, wanted.Effort)) {
			return entry, nil
		}
		kind = tool.DelegateRuntimeInvalid
	}
	return loop.Runtime{}, refuse(kind, "runtime selection is unavailable")
}

func (b *Batch) checkChild(op *operation) *tool.DelegateError {
	acts := op.Operation != tool.DelegateStatus
	switch child := b.s.Agents[op.DelegateID]; {
	case op.DelegateID == "" && acts:
		return refuse(tool.DelegateMissingDelegateID, "agent_id is missing")
	case op.DelegateID == "":
	case child == nil || child.Parent != op.parent:
		// The same words for every id, so that they tell nothing about the session.
		return refuse(tool.DelegateNotOwned, "agent_id does not name an agent that you started")
	case child.Tombstone != nil && acts:
		return refuse(tool.DelegateClosed, "that agent is closed for good; start a new one")
	}
	return nil
}

// checkCapacity decides whether there is room for more work.
func (b *Batch) checkCapacity(op *operation) *tool.DelegateError {
	starts, sends := op.Operation == tool.DelegateStart, op.Operation == tool.DelegateSend
	switch limits := b.s.Start.Limits; {
	case starts && op.parent.Tombstone != nil:
		return refuse(tool.DelegateClosed, "you are closed for good")
	case (starts || sends) && op.cutOff:
		return refuse(tool.DelegateInterruptPending, "your own call has been interrupted or is over")
	case sends && b.s.Agents[op.DelegateID].QueuedRequests() >= maxQueued:
		return refuse(tool.DelegateQueueFull, "%d messages already wait for that agent; wait for its answers first", maxQueued)
	case starts && op.parent.Depth+1 >= limits.Depth:
		return refuse(tool.DelegateDepthExceeded, "a child of yours would stand at level %d, and the depth limit of %d permits levels up to %d; do the work yourself",
			op.parent.Depth+1, limits.Depth, limits.Depth-1)
	case starts && b.s.QuotaUsed >= limits.Quota:
		return refuse(tool.DelegateQuotaExceeded, "the session has started %d of the %d agents that its quota permits; use what you have, or do the work yourself",
			b.s.QuotaUsed, limits.Quota)
	}
	return nil
}
