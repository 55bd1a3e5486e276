package core_test

import (
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// oracle holds a session to its promises. It keeps books of its own, from the
// stored records and the effects, and never reads the core's state.
type oracle struct {
	rig     *rigSpec
	reached tally
	// limits are those that the session began with, whatever the rig says now.
	limits event.Limits

	agents   map[identity.AgentID]*agent
	started  []*agent
	requests map[int64]*request
	// owed holds the requests that are resolved, until the parent has the answer.
	owed map[int64]*request
	// orphans holds the remote tasks that this commit has to cancel.
	orphans map[foreign.Task]bool
	// ops holds the agent of each call in flight.
	ops   map[int64]*agent
	lanes map[hustle.Lane][]*job
	// queued holds the text of every input, and delivered what a remote may have got.
	queued, delivered map[string]bool
	toolUses          map[string]int
	alarms

	children                      int
	modelCalls, tokens            int64
	lastTurn                      event.Reason
	interactive, suspended, ended bool
	// held reports that the shell lets no effect begin in this commit.
	held bool
}

type agent struct {
	id       identity.AgentID
	start    event.LoopStarted
	loop     *loopSpec
	parent   *agent
	children []*agent
	depth    int
	// starts counts the start requests to it, and claimed the results that name it as new.
	starts, claimed int
	closed          bool
	// stoppedBy is the last record of the command that last interrupted it.
	stoppedBy int64

	setup   *event.AgentPrepared
	history []inference.Message
	// shown is the history as of the latest model call.
	shown  []inference.Message
	queue  map[int64]event.InputQueued
	inTurn bool
	// steps and repairs count within the turn.
	steps, repairs int
	// task is the open one of a foreign agent, and accepted reports that it is this turn's.
	task     foreign.Task
	accepted bool
	// last says how its latest turn ended, and answer is its latest answer.
	last   event.TurnEnded
	answer string
	attempt
	// calls holds those of the open step.
	calls []*call
}

type attempt struct {
	op         int64
	backingOff bool
}

type call struct {
	inference.ToolCall
	op int64
	// counted reports that it was recorded as called, and sends how often it really left.
	counted  bool
	sends    int
	approval string
	approved bool
	result   *event.ToolReturned
}

type request struct {
	child             *agent
	start, background bool
	call              *call
	// status and answer are set once it is resolved.
	status tool.ResponseStatus
	answer string
}

// job is a hustle.
type job struct {
	id    int64
	agent *agent
	call  *call
	attempt
}

// cause is what the world knows of the command that led to some records.
type cause struct {
	// last is the sequence of the last of them.
	last int64
	// actor is whose model or Go code spoke, and shown whom that code was told of.
	actor *agent
	shown []identity.AgentID
	// controls were given, and cleared reports that the classifier approved.
	controls []control.Control
	cleared  bool
}

func newOracle(rig *rigSpec, reached tally) *oracle {
	return &oracle{
		rig: rig, reached: reached, alarms: alarms{due: map[any]time.Time{}},
		agents: map[identity.AgentID]*agent{}, requests: map[int64]*request{}, owed: map[int64]*request{}, ops: map[int64]*agent{},
		lanes: map[hustle.Lane][]*job{}, queued: map[string]bool{}, delivered: map[string]bool{}, toolUses: map[string]int{},
	}
}

// commit takes in one append, and checks the session that it leaves.
func (o *oracle) commit(records []event.Record, causes []cause, held bool) {
	o.held, o.orphans = held, map[foreign.Task]bool{}
	for _, c := range causes {
		n := 0
		for n < len(records) && records[n].Sequence <= c.last {
			n++
		}
		o.command(records[:n], c)
		records = records[n:]
	}
	must(len(o.owed) == 0, "a request was resolved, and its parent got no result or hand-back")
	must(o.ended || o.limits.Tokens == 0 || o.tokens < o.limits.Tokens, "the session outlives its tokens")
	for _, a := range o.started {
		o.checkAgent(a)
	}
	o.checkLanes()
	busy := len(o.requests) > 0 || slices.ContainsFunc(o.started, func(a *agent) bool { return a.inTurn })
	must(!o.ended || !busy && len(o.ops) == 0, "the session ended with work under way")
	must(o.ended || busy || o.interactive, "the session is at rest, and has not finished")
}

func (o *oracle) command(records []event.Record, c cause) {
	ends := false
	if len(records) > 0 {
		_, ends = records[len(records)-1].Event.(event.SessionEnded)
	}
	for _, r := range records {
		must(!o.ended, "a record follows the end")
		o.reached[goal{"record", r.Kind()}]++
		a := o.agents[r.Agent]
		o.timers(a, r)
		o.session(r)
		o.delegation(a, r, c, ends)
		o.turn(a, r, ends)
		o.tools(a, r, c)
		o.hustles(a, r)
	}
	for _, id := range c.shown {
		must(o.agents[id].parent == c.actor, "Go code was shown an agent that is not its child")
	}
}

func (o *oracle) session(r event.Record) {
	switch e := r.Event.(type) {
	case event.SessionStarted:
		must(e.Limits == o.limits, "the session began with other limits than it was given")
	case event.InteractiveSet:
		must(o.interactive != e.Interactive, "a repeated control was recorded again")
		o.interactive = e.Interactive
	case event.SuspendSet:
		must(o.suspended != e.Suspended, "a repeated control was recorded again")
		o.suspended = e.Suspended
	case event.SessionEnded:
		must(e.Reason != event.ReasonCompleted || o.lastTurn == event.ReasonCompleted, "the session succeeded with no answer")
		o.reached[goal{"session", string(e.Reason)}]++
		o.ended = true
		for _, a := range o.started {
			o.giveUpTask(a, true)
		}
	}
}

// checkAgent demands that whatever an agent has open waits for something.
func (o *oracle) checkAgent(a *agent) {
	asked, asking := false, false
	for _, r := range o.requests {
		asked, asking = asked || r.child == a, asking || r.child.parent == a
	}
	must(a.parent == nil || a.starts == 1, "a child has no start, or several")
	must(a.closed || a.parent == nil || !a.parent.closed, "a tombstone has a living child")
	must(a.closed || o.ended || a.loop == o.rig.loops[a.start.Loop], "a child lives on under a changed definition")
	must(!a.closed || !a.inTurn && !asked && !asking, "a tombstone has work")
	must(a.inTurn || len(a.queue) == 0, "input waits for an agent that is in no turn")
	must(a.inTurn || asking || !asked, "a request is open, and nothing will answer it")
	if !a.inTurn || o.held || o.suspended {
		return
	}
	must(len(a.calls) > 0 || a.op != 0 || a.backingOff || o.hasJob(a, nil), "a turn waits for nothing")
	for _, c := range a.calls {
		must(c.result != nil || c.op != 0 || c.approval != "" || o.hasJob(a, c) || o.awaited(c) || a.running() == a.loop.limits.ParallelToolCalls,
			"a tool call waits for nothing")
		if c.approval != "" {
			limit := policyOf(c.Name).MaxCalls
			must(limit == 0 || o.toolUses[c.Name] < limit, "a person is asked to approve a call that cannot run")
		}
	}
}

func (o *oracle) awaited(c *call) bool {
	for _, r := range o.requests {
		if r.call == c {
			return true
		}
	}
	return false
}

// pending lists the approvals that wait for a person.
func (o *oracle) pending() (ids []string) {
	for _, a := range o.started {
		for _, c := range a.calls {
			if c.approval != "" {
				ids = append(ids, c.approval)
			}
		}
	}
	return ids
}

// begin notes a call in flight in its slot, and land that it is over.
func (o *oracle) begin(slot *int64, a *agent, r event.Record) {
	must(!o.held && !o.suspended, "a call began while the session was held")
	must(*slot == 0 && !a.closed, "a call began while it was in flight, or for a tombstone")
	*slot, o.ops[r.Sequence] = r.Sequence, a
}

func (o *oracle) land(slot *int64) {
	delete(o.ops, *slot)
	*slot = 0
}
