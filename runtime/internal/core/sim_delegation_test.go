package core_test

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// delegation checks limits, authority, requests and hand-backs.
func (o *oracle) delegation(a *agent, r event.Record, c cause, sessionEnds bool) {
	switch e := r.Event.(type) {
	case event.LoopStarted:
		o.startAgent(r.Agent, e, c)
	case event.InputQueued:
		o.queueInput(a, r.Sequence, e, c)
	case event.RequestDetached:
		o.requests[e.Request].background, o.requests[e.Request].call = true, nil
	case event.RequestResolved:
		o.resolve(a, e)
	case event.HandBackDiscarded:
		must(a.closed, "a living agent's hand-back was discarded")
		o.discard(a, e.Request)
	case event.AgentClosed:
		must(e.Reason != event.ClosedByParent || a.parent == c.actor && c.actor.loop.managed, "an agent was closed without authority")
		a.closed = true
		o.giveUpTask(a, true)
		o.reached[goal{"tombstone", string(e.Reason)}]++
	case event.TurnEnded:
		if e.Reason == event.ReasonInterrupted && c.actor != nil && !sessionEnds {
			must(c.actor.loop.managed && a.descendsFrom(c.actor), "an agent was stopped without authority")
			a.stoppedBy = c.last
		}
	case event.TurnStarted:
		must(a.stoppedBy != c.last || a.queue[e.Inputs[0]].HandBack == 0, "a hand-back woke an agent that had just been stopped")
	case event.ToolReturned:
		o.checkResult(a, e)
	case event.DelegationRefused:
		o.reached[goal{"refusal", string(e.Refusal.Kind)}]++
	}
}

func (a *agent) descendsFrom(ancestor *agent) bool {
	return a.parent != nil && (a.parent == ancestor || a.parent.descendsFrom(ancestor))
}

func (o *oracle) startAgent(id identity.AgentID, e event.LoopStarted, c cause) {
	a := &agent{id: id, start: e, loop: o.rig.loops[e.Loop], parent: o.agents[e.Parent], queue: map[int64]event.InputQueued{}}
	o.agents[id], o.started = a, append(o.started, a)
	if a.parent == nil {
		must(slices.Contains(o.rig.primers, e.Loop), "a root is not a primer")
		return
	}
	a.depth, a.parent.children = a.parent.depth+1, append(a.parent.children, a)
	o.children++
	must(o.children <= o.limits.Quota, "the children exceed the quota")
	must(a.depth < o.limits.Depth, "a child stands too deep")
	must(a.parent == c.actor && !a.parent.closed, "a child was started that its parent did not ask for")
	must(slices.Contains(a.parent.loop.delegates, e.Loop), "a child is not among its parent's delegates")
	must(e.Mode == "" || e.Mode == strictMode && a.loop.mode, "a child has a mode that its Loop lacks")
	must(e.Runtime == tool.DelegateRuntime{} || a.parent.loop.catalog == e.Loop && e.Runtime.Name == cheapRuntime && (e.Runtime.Effort == "" || e.Runtime.Effort == lowEffort),
		"a child has a runtime that its parent's catalog lacks")
}

func (o *oracle) queueInput(a *agent, id int64, e event.InputQueued, c cause) {
	a.queue[id] = e
	if e.HandBack != 0 {
		o.handBack(a, e)
		return
	}
	must(!o.queued[e.Text], "one start or message was queued twice")
	o.queued[e.Text] = true
	if e.Request == nil {
		must(a.parent == nil, "a person's message reached a child")
		return
	}
	must(a.parent == c.actor, "a request came from another than the parent")
	must(a.parent.loop.managed || e.Request.Start && !e.Request.Background, "a SyncOnly parent did more than start and wait")
	open := &request{child: a, start: e.Request.Start, background: e.Request.Background}
	if e.Request.Call != nil {
		open.call = a.parent.calls[*e.Request.Call]
	}
	o.requests[id] = open
	if e.Request.Start {
		a.starts++
	}
	waiting := 0
	for _, input := range a.queue {
		if input.Request != nil {
			waiting++
		}
	}
	must(waiting <= 64, "a queue exceeds its bound")
}

func (o *oracle) resolve(child *agent, e event.RequestResolved) {
	open := o.requests[e.Request]
	must(open != nil, "a request was resolved twice")
	_, unread := child.queue[e.Request]
	must(!unread || e.Status == tool.ResponseInterrupted, "a request was answered before its child had read it")
	must(!child.inTurn, "a request was answered in the middle of a turn")
	for _, other := range o.requests {
		must(other.child.parent != child, "a request was answered while its child had work outstanding")
	}
	if open.status = e.Status; e.Status == tool.ResponseCompleted {
		must(child.last.Reason == event.ReasonCompleted, "a request completed although its child did not")
		open.answer = child.answer
	}
	if open.background || open.call != nil {
		o.owed[e.Request] = open
	}
	delete(o.requests, e.Request)
	delete(child.queue, e.Request)
	o.reached[goal{"request", string(e.Status)}]++
}

// checkAnswer demands that a parent is told what its child really said.
func (r *request) checkAnswer(result tool.DelegateResult) {
	must(result.AgentID == r.child.id && result.ResponseStatus == r.status && (r.answer == "" || result.Response == r.answer),
		"a parent got another answer than its child gave")
}

func (o *oracle) handBack(a *agent, e event.InputQueued) {
	due := o.owed[e.HandBack]
	must(due != nil && due.background && due.child.parent == a, "a hand-back came twice, unasked, or to the wrong agent")
	var message struct {
		Result tool.DelegateResult `json:"agent_result"`
	}
	check(json.Unmarshal([]byte(e.Text), &message))
	due.checkAnswer(message.Result)
	delete(o.owed, e.HandBack)
}

func (o *oracle) discard(a *agent, request int64) {
	for id, input := range a.queue {
		if input.HandBack == request {
			delete(a.queue, id)
			return
		}
	}
	must(o.owed[request] != nil && o.owed[request].child.parent == a, "a hand-back was discarded that was not due")
	delete(o.owed, request)
}

var namedAgent = regexp.MustCompile(`"agent_id":"([^"]*)"`)

// checkResult demands that a model learns of its own children only.
func (o *oracle) checkResult(a *agent, e event.ToolReturned) {
	for id, due := range o.owed {
		if due.call == a.calls[e.Call] {
			var result tool.DelegateResult
			check(json.Unmarshal([]byte(e.Text), &result))
			due.checkAnswer(result)
			must(e.IsError == (due.status != tool.ResponseCompleted), "a result is flagged against its status")
			delete(o.owed, id)
		}
	}
	for _, match := range namedAgent.FindAllStringSubmatch(e.Text, -1) {
		child := o.agents[identity.AgentID(match[1])]
		must(child != nil && child.parent == a, "a result names an agent that is not the caller's child")
		if e.Tool == tool.StartAgent {
			child.claimed++
			must(child.claimed == 1, "two starts share a child")
		}
	}
}
