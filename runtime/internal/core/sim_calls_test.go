package core_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// turn follows an agent's history, and checks its model and foreign calls.
func (o *oracle) turn(a *agent, r event.Record, sessionEnds bool) {
	switch e := r.Event.(type) {
	case event.TurnStarted:
		must(!a.inTurn, "an agent runs two turns at once")
		a.inTurn, a.steps, a.repairs = true, 0, 0
		a.read(e.Inputs)
	case event.InputsFolded:
		must(!a.loop.foreign || sessionEnds, "a foreign agent never got a message")
		a.read(e.Inputs)
	case event.ToolsRequested, event.ForeignCalled:
		o.begin(&a.op, a, r)
	case event.AgentPrepared:
		must(a.setup == nil, "an agent's prompt and tools changed")
		for _, offered := range e.Tools {
			must(bytes.Contains(offered.Schema, []byte(`"properties":{`)), "a tool's schema is not one that strict providers accept")
		}
		a.setup = &e
		o.land(&a.op)
	case event.ModelCalled:
		must(a.history[len(a.history)-1].Role != inference.RoleAssistant, "a recorded reply was asked for again")
		must(a.steps < a.loop.limits.Steps && !a.backingOff, "a turn exceeds its steps, or ignores its backoff")
		o.spendCall()
		o.begin(&a.op, a, r)
		a.shown = a.history
	case event.ModelReplied:
		o.spendTokens(e.Usage)
		o.land(&a.op)
		a.steps++
		a.append(e.Message)
		for _, asked := range e.Message.ToolCalls {
			a.calls = append(a.calls, &call{ToolCall: asked})
		}
	case event.OutputRejected:
		a.repairs++
		a.append(inference.Message{Role: inference.RoleUser, Text: e.Feedback})
	case event.ForeignAccepted:
		a.task, a.accepted = e.Task, true
	case event.ForeignReplied:
		a.task, a.accepted = e.Next, false
		o.land(&a.op)
		a.append(inference.Message{Role: inference.RoleAssistant, Text: e.Text})
	case event.AttemptFailed:
		failed := o.attemptOf(a, e.Hustle)
		o.land(&failed.op)
		failed.backingOff = e.Backoff > 0
	case event.AttemptLost:
		o.land(&o.attemptOf(a, e.Hustle).op)
	case event.BackoffEnded:
		o.attemptOf(a, e.Hustle).backingOff = false
	case event.TurnEnded:
		o.endTurn(a, e)
	}
}

func (o *oracle) endTurn(a *agent, e event.TurnEnded) {
	must(len(a.calls) == 0, "a turn ended with a tool call that has no result")
	if a.op != 0 || a.accepted {
		o.giveUpTask(a, e.Reason != event.ReasonRemoteError)
	}
	o.land(&a.op)
	a.inTurn, a.backingOff, a.accepted, a.last = false, false, false, e
	if last := a.history[len(a.history)-1]; e.Reason == event.ReasonCompleted {
		must(last.Role == inference.RoleAssistant && strings.TrimSpace(last.Text) != "", "a turn completed with no answer")
		a.answer = cmp.Or(e.Answer, last.Text)
		must(!a.loop.typed || json.Valid([]byte(a.answer)), "an answer breaks its output schema")
	}
	if a.parent == nil && e.Reason != event.ReasonInterrupted {
		o.lastTurn = e.Reason
	}
	o.reached[goal{"turn", string(e.Reason)}]++
}

// giveUpTask demands the cancelling of a remote task, unless the remote itself is
// at fault or no longer the same.
func (o *oracle) giveUpTask(a *agent, reachable bool) {
	if reachable && a.task.ID != "" && a.loop == o.rig.loops[a.start.Loop] {
		o.orphans[a.task] = true
	}
	a.task = foreign.Task{}
}

func (a *agent) read(inputs []int64) {
	for _, id := range inputs {
		input, waits := a.queue[id]
		must(waits, "an input was read twice")
		delete(a.queue, id)
		a.append(inference.Message{Role: inference.RoleUser, Text: input.Text})
	}
}

func (a *agent) append(m inference.Message) {
	must(len(a.calls) == 0, "a message parts a tool call from its result")
	a.history = append(a.history, m)
}

func (o *oracle) spendCall() {
	o.modelCalls++
	must(o.modelCalls <= o.limits.ModelCalls, "the model calls exceed the budget")
	must(o.limits.Tokens == 0 || o.tokens < o.limits.Tokens, "a model was called after the tokens had run out")
}

func (o *oracle) spendTokens(usage inference.Usage) {
	must(usage.InputTokens >= 0 && usage.OutputTokens >= 0 && o.tokens+usage.Total() >= o.tokens, "usage lowered a total")
	o.tokens += usage.Total()
}

// tools checks pairing, approvals and the limits of tools.
func (o *oracle) tools(a *agent, r event.Record, c cause) {
	switch e := r.Event.(type) {
	case event.ApprovalRequested:
		a.calls[e.Call].approval = e.ID
	case event.ApprovalDecided:
		decided := a.calls[e.Call]
		if e.Approved {
			o.checkApproval(decided, c)
		}
		decided.approval, decided.approved = "", e.Approved
	case event.ToolCalled:
		called := a.calls[e.Call]
		if !called.counted {
			called.counted = true
			o.toolUses[called.Name]++
		}
		limit := policyOf(called.Name).MaxCalls
		must(limit == 0 || o.toolUses[called.Name] <= limit, "a tool exceeds its maxCalls")
		o.begin(&called.op, a, r)
		must(a.running() <= a.loop.limits.ParallelToolCalls, "too many tools run at once")
	case event.ToolLost:
		o.land(&a.calls[e.Call].op)
	case event.ToolReturned:
		must(e.Call < len(a.calls) && a.calls[e.Call].result == nil, "a tool call has two results")
		answered := a.calls[e.Call]
		answered.result, answered.approval = &e, ""
		o.land(&answered.op)
		if !slices.ContainsFunc(a.calls, func(open *call) bool { return open.result == nil }) {
			for _, done := range a.calls {
				a.history = append(a.history, inference.Message{Role: inference.RoleTool, Text: done.result.Text})
			}
			a.calls = nil
		}
	}
}

func (o *oracle) checkApproval(approved *call, c cause) {
	if approved.approval == "" {
		must(c.cleared && policyOf(approved.Name).Approval == tool.ApprovalClassify, "a call was approved that the classifier did not clear")
		o.reached[goal{"approval", "classifier"}]++
		return
	}
	must(slices.ContainsFunc(c.controls, func(given control.Control) bool {
		decision, decides := given.(control.Decision)
		return decides && decision.Approve && decision.ID == approved.approval
	}), "a call was approved that no person approved")
	o.reached[goal{"approval", "person"}]++
}

func (a *agent) running() (n int) {
	for _, c := range a.calls {
		if c.op != 0 {
			n++
		}
	}
	return n
}

// effect checks a call as it leaves the process.
func (o *oracle) effect(e core.Effect) {
	a := o.agents[e.Agent]
	must(e.Op == 0 || o.ops[e.Op] == a, "a call was sent that is not recorded as in flight")
	switch do := e.Do.(type) {
	case core.CallModel:
		checkPairing(do.Request.Messages)
		if !do.Internal {
			a.checkRequest(do.Request)
		}
	case core.CallTool:
		a.checkToolCall(a.calls[slices.IndexFunc(a.calls, func(c *call) bool { return c.op == e.Op })], do)
	case core.CancelForeign:
		delete(o.orphans, do.Task)
	case core.CallForeign:
		if do.Accepted == nil {
			must(!o.delivered[do.Message.Text], "a foreign message was sent twice")
			o.delivered[do.Message.Text] = true
		}
	}
}

func (a *agent) checkToolCall(c *call, do core.CallTool) {
	policy := policyOf(do.Call.Name)
	must(c.Name == do.Call.Name && c.Arguments == string(do.Call.Arguments), "another call was sent than the model made")
	must(a.loop.tools && (a.start.Mode == "" || slices.Contains(strictTools, c.Name)), "an agent ran a tool that it does not have")
	must(policy.Approval == tool.ApprovalNever || c.approved, "a gated tool ran without approval")
	c.sends++
	must(policy.Idempotent || c.sends == 1, "a call that is not idempotent was sent twice")
}

// checkRequest demands that a model sees its agent's own history and nothing else.
func (a *agent) checkRequest(req inference.Request) {
	must(req.Model.Name == modelOf(a.start), "an agent was given another's model")
	must(req.System == a.setup.System && len(req.Tools) == len(a.setup.Tools), "a request has another prompt or other tools than were recorded")
	must(slices.EqualFunc(req.Messages, a.shown, func(x, y inference.Message) bool { return x.Role == y.Role && x.Text == y.Text }),
		"a request differs from the agent's recorded history")
}

func checkPairing(history []inference.Message) {
	must(history[0].Role == inference.RoleUser, "a history does not begin with input")
	var open []inference.ToolCall
	for _, m := range history {
		must((m.Role == inference.RoleTool) == (len(open) > 0), "a history parts a tool call from its result")
		if len(open) == 0 {
			open = m.ToolCalls
			continue
		}
		id := open[0].ID
		open = open[1:]
		must(id != "" && m.ToolCallID == id && !slices.ContainsFunc(open, func(c inference.ToolCall) bool { return c.ID == id }),
			"a result does not name its one call")
	}
	must(len(open) == 0, "a history ends with a tool call that has no result")
}
