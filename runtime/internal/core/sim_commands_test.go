package core_test

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/tool"
)

func (w *world) anyCommand(b *core.Batch) cause {
	switch {
	case len(w.flights) > 0 && (w.calm || w.chance(75)):
		return w.report(b)
	case w.live.Suspended && len(w.flights) == 0 && w.chance(50):
		return w.steer(b, control.Suspend(false))
	case w.calm && w.chance(70):
		return w.steer(b, w.releases()...)
	case w.calm || w.chance(22):
		// The next commit finds the timer due, unless it is a deadline a century off.
		w.now = w.now.Add(min(max(w.live.WakeAt().Sub(w.now), 0), time.Hour))
		b.Tick()
	case len(w.oracle.started) > 0 && w.chance(35):
		return w.delegate(b)
	case len(w.waiters) > 0 && w.chance(25):
		id := pick(w.dice, slices.Sorted(maps.Keys(w.waiters))...)
		w.detach(b, id)
	case w.live.Suspended && w.chance(30):
		w.reached[goal{"fault", "abandon"}]++
		b.Abandon()
	case w.chance(0.3):
		b.Fail(event.ReasonJournalFull, "the journal is full")
	default:
		controls := []control.Control{w.anyControl()}
		for w.chance(25) {
			controls = append(controls, w.anyControl())
		}
		return w.steer(b, controls...)
	}
	return cause{}
}

// detach keeps a waiter whose answer is already in this Batch, as the shell does.
func (w *world) detach(b *core.Batch, request int64) {
	before := w.live.Sequence
	if b.Detach(request); w.live.Sequence > before {
		delete(w.waiters, request)
	}
}

func (w *world) steer(b *core.Batch, controls ...control.Control) cause {
	err := b.Steer(controls...)
	must(err == nil || errors.Is(err, control.ErrRejected), "a control failed with an untyped error")
	return cause{controls: controls}
}

// releases are the controls without which a session may wait for ever.
func (w *world) releases() []control.Control {
	controls := []control.Control{control.Suspend(false), control.Interactive(false)}
	for _, id := range w.oracle.pending() {
		controls = append(controls, control.Decision{ID: id, Approve: w.chance(80)})
	}
	return controls
}

func (w *world) anyControl() control.Control {
	pending := w.oracle.pending()
	switch {
	case len(pending) > 0 && w.chance(70):
		return w.keep(control.Decision{ID: pick(w.dice, pending...), Approve: w.chance(75), Reason: w.noise()})
	case len(w.given) > 0 && w.chance(15):
		return pick(w.dice, w.given...)
	case w.chance(50):
		m := control.Message{ID: w.newID() + w.noise(), Text: w.text(), Interrupt: w.chance(25)}
		if w.chance(30) {
			m.Primer = pick(w.dice, loopNames[:3]...)
		}
		return w.keep(m)
	case w.chance(35):
		return w.keep(control.CloseAgent{ID: w.anyAgent()})
	case w.chance(3):
		return w.keep(control.Cancel{})
	default:
		return pick[control.Control](w.dice,
			control.Suspend(true), control.Suspend(true), control.Suspend(false), control.Interactive(true), control.Interactive(false),
			control.Deadline(pick(w.dice, 0, -1, 20*time.Second, 1<<63-1)), control.Message{Text: " "},
			control.Decision{ID: "id-000003", Approve: true},
		)
	}
}

func (w *world) keep(c control.Control) control.Control {
	w.given = append(w.given, c)
	return c
}

func (w *world) anyAgent() identity.AgentID {
	if len(w.oracle.started) == 0 || w.chance(10) {
		return "made-up"
	}
	return pick(w.dice, w.oracle.started...).id
}

// delegate acts as Go code: for any agent, or within a tool call that may be over.
func (w *world) delegate(b *core.Batch) cause {
	caller := core.Caller{Agent: pick(w.dice, w.oracle.started...).id}
	for _, f := range w.flights {
		if _, isTool := f.Do.(core.CallTool); isTool && (w.oracle.ops[f.Op] == nil || w.chance(50)) {
			caller = core.Caller{Agent: f.Agent, Op: f.Op}
		}
	}
	actor := w.oracle.agents[caller.Agent]
	req := w.anyRequest(actor)
	if w.chance(3) {
		req.Operation = "adopt"
	}
	before := w.live.Sequence
	result, wait, err := b.Delegate(caller, req)
	if wait != 0 {
		w.waiters[wait] = true
	}
	if err != nil {
		refusal, typed := errors.AsType[*tool.DelegateError](err)
		must(typed, "a refusal has no kind")
		// Whatever wakes an agent may begin a call of its that was held.
		must(w.live.Sequence <= before+1 || w.held, "a refusal did more than record itself")
		w.reached[goal{"refusal", string(refusal.Kind)}]++
	}
	c := cause{actor: actor}
	for _, info := range result.Agents {
		c.shown = append(c.shown, info.AgentID)
	}
	return c
}

// report brings back the result of any call, in any order, aborted or not.
func (w *world) report(b *core.Batch) cause {
	f := pick(w.dice, w.flights...)
	if w.oracle.ops[f.Op] == nil {
		w.reached[goal{"fault", "late result"}]++
	}
	if do, remote := f.Do.(core.CallForeign); remote && do.Accepted == nil && !f.accepted && w.chance(65) {
		f.accepted = true
		b.ForeignAccepted(f.Op, f.Agent, foreign.Task{ContextID: "context" + w.noise(), ID: w.newID()})
		return cause{}
	}
	w.flights = slices.DeleteFunc(w.flights, func(other *flight) bool { return other == f })

	switch do := f.Do.(type) {
	case core.CallModel:
		actor := w.oracle.agents[f.Agent]
		reply, err := w.modelAnswer(actor, do)
		b.ModelReturned(f.Op, reply, err)
		if do.Internal {
			return cause{cleared: err == nil && !reply.Truncated && reply.Message.Text == "APPROVE" && do.Request.System != hustle.CompactionPrompt}
		}
		return cause{actor: actor}
	case core.ListTools:
		b.ToolsListed(f.Op, []core.Listing{{Set: do.Sets[0].Name(), Tools: toolbox}}, w.trouble(tool.ErrUnreachable, tool.ErrUnreachable, errBroken))
	case core.CallTool:
		b.ToolReturned(f.Op, tool.Result{Text: w.text(), IsError: w.chance(10)}, w.trouble(errBroken))
	case core.CallForeign:
		w.foreignAnswers(b, f, do)
	}
	return cause{}
}

func (w *world) foreignAnswers(b *core.Batch, f *flight, do core.CallForeign) {
	err := w.trouble(foreign.ErrNotDelivered, foreign.ErrContextGone, errBroken)
	if errors.Is(err, foreign.ErrNotDelivered) && do.Accepted == nil && !f.accepted {
		delete(w.oracle.delivered, do.Message.Text)
	}
	next := foreign.Task{ContextID: "context", ID: pick(w.dice, "", "", w.newID())}
	b.ForeignReturned(f.Op, foreign.Answer{Text: w.text(), Failed: w.chance(w.hostility), Next: next}, err)
}

var errBroken = errors.New("broken \xff pipe")

func (w *world) trouble(errs ...error) error {
	if w.chance(w.hostility) {
		return pick(w.dice, errs...)
	}
	return nil
}
