package core_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// text is never the same twice, so the oracle can tell a repeat.
func (w *world) text() string {
	return "text " + w.newID()[3:] + w.noise() + strings.Repeat(" and so on", pick(w.dice, 0, 0, 0, 5, 40))
}

func (w *world) noise() string {
	if w.chance(w.hostility) {
		return pick(w.dice, "\xff\xfe", "\xe2\x82", "\x00\n\"\\", "<&>\u2028", "é世🙂")
	}
	return ""
}

func (w *world) modelAnswer(a *agent, do core.CallModel) (inference.Reply, error) {
	kind := pick(w.dice, inference.Transient, inference.Transient, inference.Transient, inference.ContextOverflow, inference.Rejected)
	if w.chance(w.hostility / 2) {
		return inference.Reply{}, pick[error](w.dice, &inference.Error{Kind: kind, Err: errBroken, RetryAfter: pick(w.dice, 0, -1, time.Second, math.MaxInt64)},
			&inference.Error{Kind: kind, Err: errBroken}, &inference.Error{Kind: kind, Err: errBroken}, errBroken)
	}
	size := len(do.Request.System)
	for _, m := range do.Request.Messages {
		size += len(m.Text) + 100*len(m.ToolCalls)
	}
	reply := inference.Reply{Usage: inference.Usage{InputTokens: int64(size / 3), OutputTokens: 20}, Truncated: w.chance(w.hostility / 8)}
	if w.chance(w.hostility) {
		absurd := []int64{0, 0, -7, math.MinInt64, math.MaxInt64}
		reply.Usage = inference.Usage{InputTokens: pick(w.dice, absurd...), OutputTokens: pick(w.dice, absurd...)}
	}

	m, repairing := &reply.Message, a.repairs > 0
	m.Opaque = w.noise()
	switch {
	case do.Request.Model.Name == classifierModel:
		m.Text = pick(w.dice, "APPROVE", "APPROVE", "ASK", "APPROVE, perhaps", "")
	case !do.Internal && !w.calm && !repairing && w.chance(70):
		m.ToolCalls = w.toolCalls(a)
	case w.chance(w.hostility / 4):
		m.Text = " "
	case a.loop.typed && (w.calm || w.chance(30)):
		m.Text = pick(w.dice, `{"done":true}`, "```json\n{}\n```")
	default:
		m.Text = w.text()
	}
	return reply, nil
}

func (w *world) toolCalls(a *agent) (calls []inference.ToolCall) {
	if len(a.children) > 0 && a.loop.managed && w.chance(0.7) {
		return w.flood(pick(w.dice, a.children...))
	}
	for range pick(w.dice, 1, 1, 2, 3, 5) {
		call := inference.ToolCall{Name: pick(w.dice, toolbox...).Name, Arguments: `{"n":1}`}
		if !a.loop.tools || w.chance(50) {
			call = callFor(w.anyRequest(a))
		}
		call.ID = w.newID()
		if w.chance(w.hostility / 2) {
			call.ID = pick(w.dice, "", "same", "same", "\xff")
		}
		if w.chance(w.hostility / 4) {
			call.Arguments = pick(w.dice, "", "null", "[]", `{"n":"one"}`, `{"agent_id":7`, "{\"n\":\"\xff\"}", `{"agent_type":7,"timeout_seconds":1e99}`)
		}
		if w.chance(w.hostility / 8) {
			call.Name = pick(w.dice, "", "rm\xff", "startagent")
		}
		calls = append(calls, call)
	}
	return calls
}

// flood sends a child more than its queue takes.
func (w *world) flood(child *agent) (calls []inference.ToolCall) {
	for range 67 {
		calls = append(calls, callFor(tool.DelegateRequest{Operation: tool.DelegateSend, DelegateID: child.id, Message: "text " + w.newID()[3:], Background: true}))
	}
	return calls
}

// anyRequest is mostly within an agent's authority, and now and then beyond it.
func (w *world) anyRequest(a *agent) tool.DelegateRequest {
	rogue := func() bool { return w.chance(2 + w.hostility/3) }
	req := tool.DelegateRequest{
		Operation: tool.DelegateStart, Message: w.text(), Name: w.noise(),
		Background: (a.loop.managed || rogue()) && w.chance(50),
		Timeout:    pick(w.dice, 0, 0, 0, time.Second, 5*time.Second),
	}
	if len(a.children) > 0 && a.loop.managed && w.chance(55) || rogue() {
		req.Operation = pick(w.dice, tool.DelegateSend, tool.DelegateSend, tool.DelegateSend, tool.DelegateInterrupt, tool.DelegateInterrupt, tool.DelegateStatus)
		req.Close = w.chance(35)
		if len(a.children) == 0 || rogue() {
			req.DelegateID = pick(w.dice, "", a.id, w.anyAgent(), w.anyAgent())
		} else if req.Operation != tool.DelegateStatus {
			req.DelegateID = pick(w.dice, a.children...).id
		}
		return req
	}

	req.Agent = pick(w.dice, slices.Concat(loopNames, []identity.AgentName{"", "\xff"})...)
	if len(a.loop.delegates) > 0 && !rogue() {
		req.Agent = pick(w.dice, a.loop.delegates...)
	}
	if target := w.rig.loops[req.Agent]; target != nil && target.mode && w.chance(40) || rogue() {
		req.Mode = strictMode
	}
	if req.Agent == a.loop.catalog && w.chance(60) || rogue() {
		req.Runtime = tool.DelegateRuntime{Name: pick(w.dice, cheapRuntime, cheapRuntime, "", "dear"), Effort: pick(w.dice, "", lowEffort, lowEffort, "high")}
	}
	if rogue() {
		req.Timeout = pick(w.dice, -time.Second, 25*time.Hour)
	}
	return req
}

var delegationTools = map[tool.DelegateOperation]string{
	tool.DelegateStart: tool.StartAgent, tool.DelegateSend: tool.MessageAgent,
	tool.DelegateInterrupt: tool.StopAgent, tool.DelegateStatus: tool.ListAgents,
}

// callFor sends every field, needed or not, as some models do.
func callFor(req tool.DelegateRequest) inference.ToolCall {
	arguments, err := json.Marshal(map[string]any{
		"agent_type": req.Agent, "agent_id": req.DelegateID, "instructions": req.Message, "message": req.Message,
		"name": req.Name, "agent_mode": req.Mode, "runtime": req.Runtime.Name, "effort": req.Runtime.Effort,
		"wait_for_response": !req.Background, "timeout_seconds": req.Timeout.Seconds(), "close": req.Close,
	})
	check(err)
	return inference.ToolCall{Name: delegationTools[req.Operation], Arguments: string(arguments)}
}
