package core_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/internal/state"
)

// world plays the shell, its store and its clock. A run is a storm of random
// steps, and then a calm in which the session has to finish.
type world struct {
	dice
	oracle  *oracle
	reached tally
	rig     rigSpec
	plan    *core.Plan
	now     time.Time
	serial  int
	// hostility and fragility are the percentages of bad answers and of faults.
	hostility, fragility float64
	calm                 bool

	// journal holds the records as they read back, and replayed is their fold.
	journal  []event.Record
	replayed *state.Session
	// given holds the controls that may be given again.
	given []control.Control

	*process
}

// process is what a crash loses. It is nil until the next step opens the session.
type process struct {
	live *state.Session
	// flights holds the calls that have not reported yet, aborted ones too.
	flights []*flight
	// waiters holds the requests for which Go callers wait.
	waiters  map[int64]bool
	draining bool
	// held reports that Admit said no in the last commit.
	held bool
}

type flight struct {
	core.Effect
	accepted bool
}

// command gives the core one command, and says on whose word.
type command func(*core.Batch) cause

func newWorld(seed uint64, reached tally) *world {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	return &world{
		dice: d, reached: reached, replayed: state.New(),
		now:       time.Date(2026, 1, 1, 0, 0, 0, 0, time.FixedZone("east", 3600)),
		hostility: pick(d, 0.0, 5, 15, 40), fragility: pick(d, 0.0, 2, 6, 20),
	}
}

func (w *world) run() {
	w.rig = randomRig(w.dice)
	w.plan, w.oracle = w.rig.plan(), newOracle(&w.rig, w.reached)
	// A few steps follow the end, to show that nothing can move an ended session.
	for steps := 10 + w.IntN(70); steps > 0; steps-- {
		w.step()
		if w.oracle.ended {
			steps = min(steps, 3)
		}
	}

	w.calm, w.hostility, w.fragility = true, 0, 0
	if w.process != nil && w.draining {
		w.process = nil
	}
	for steps := 0; !w.oracle.ended; steps++ {
		must(steps < 1000, "the session never comes to rest")
		w.step()
	}
}

func (w *world) step() {
	w.now = w.now.Add(time.Duration(w.IntN(500)-20) * time.Millisecond) // Clocks can step back.
	switch {
	case w.process == nil:
		w.open()
	case w.chance(w.fragility/2) || w.draining && w.chance(30):
		w.fault("crash")
	case w.chance(w.fragility / 4):
		w.reached[goal{"fault", "drain"}]++
		w.draining = true
	default:
		commands := make([]command, pick(w.dice, 1, 1, 1, 2, 4))
		for i := range commands {
			commands[i] = w.anyCommand
		}
		w.commit(commands...)
	}
}

func (w *world) fault(name string) {
	w.reached[goal{"fault", name}]++
	w.process = nil
}

// open starts the session, or restores it from the journal alone.
func (w *world) open() {
	w.process = &process{live: state.New(), waiters: map[int64]bool{}}
	for _, r := range w.journal {
		check(w.live.Apply(r))
	}
	begin := w.start
	if len(w.journal) > 0 {
		begin = w.restore
		if !w.calm && !w.oracle.ended && w.chance(25) {
			w.editRig()
		}
	}
	w.commit(begin)
}

func (w *world) start(b *core.Batch) cause {
	launch := core.Launch{Primer: pick(w.dice, w.rig.primers...), Limits: event.Limits{Quota: pick(w.dice, 0, 0, 0, 4, 100)}}
	if w.chance(97) {
		launch.Input = w.text()
	}
	w.oracle.limits = w.rig.limits
	if quota := launch.Limits.Quota; quota > 0 {
		w.oracle.limits.Quota = min(quota, w.rig.limits.Quota)
	}
	check(b.Start(launch))
	return w.steer(b, control.Interactive(w.chance(50)))
}

// restore often repeats every control, as a reconciler does.
func (w *world) restore(b *core.Batch) cause {
	check(b.Restore())
	if w.chance(50) {
		return w.steer(b, w.given...)
	}
	return w.steer(b)
}

func (w *world) editRig() {
	edited := w.rig.edited(w.dice)
	if !slices.ContainsFunc(w.rig.primers, func(name identity.AgentName) bool { return edited.loops[name] != w.rig.loops[name] }) {
		w.rig, w.plan = edited, edited.plan()
		return
	}
	w.reached[goal{"fault", "primer changed"}]++
	err := core.Begin(w.live, edited.plan(), core.Env{}).Restore()
	must(errors.Is(err, core.ErrPrimerChanged), "a changed primer did not refuse the restore")
	w.compareStates()
}

// commit is the shell's one move: decide, append, and only then act.
func (w *world) commit(commands ...command) {
	if w.held {
		w.reached[goal{"fault", "not admitted"}]++
		commands = append(commands, func(b *core.Batch) cause { b.Readmit(); return cause{} })
	}
	admitted, asked := !w.chance(w.fragility), false
	b := core.Begin(w.live, w.plan, core.Env{
		Now: w.now, NewID: w.newID, Random: w.Float64, Draining: w.draining, Admit: func() bool { asked = true; return admitted },
	})
	causes := make([]cause, len(commands))
	for i, give := range commands {
		causes[i] = give(b)
		causes[i].last = w.live.Sequence
	}
	records, effects := b.Finish()
	w.held = asked && !admitted
	if w.chance(w.fragility / 3) {
		w.fault("append lost")
		return
	}

	first := len(w.journal)
	for _, r := range records {
		w.store(r)
	}
	w.oracle.commit(w.journal[first:], causes, w.draining || w.held)
	w.oracle.checkWakeAt(w.live.WakeAt())
	w.compareStates()
	if w.chance(w.fragility / 3) {
		w.fault("append landed unacknowledged")
		return
	}
	w.act(effects)
}

// store passes a record through its stored form, and replays it.
func (w *world) store(r event.Record) {
	line, err := r.MarshalJSON()
	check(err)
	var read event.Record
	check(read.UnmarshalJSON(line))
	w.journal = append(w.journal, read)
	must(reflect.DeepEqual(r, read), "a record reads back changed")
	check(w.replayed.Apply(read))
}

func (w *world) compareStates() {
	must(reflect.DeepEqual(w.live, w.replayed), "the replayed state differs from the live one")
	uncounted := w.live.HistoryBytes
	for _, a := range w.live.Started {
		uncounted -= int64(a.History.Bytes)
		for _, message := range a.History.Messages {
			uncounted -= int64(len(message.Opaque))
		}
	}
	must(uncounted == 0, "the size of the histories is not their sum")
}

func (w *world) act(effects []core.Effect) {
	for _, e := range effects {
		w.oracle.effect(e)
		if resolve, answers := e.Do.(core.Resolve); answers {
			must(w.waiters[resolve.Request], "an answer came for which no Go caller waits")
			delete(w.waiters, resolve.Request)
		} else if e.Op != 0 {
			w.flights = append(w.flights, &flight{Effect: e})
		}
	}
	must(len(w.oracle.orphans) == 0, "a remote task was left running")
	for id := range w.waiters {
		must(w.oracle.requests[id] != nil && !w.oracle.requests[id].background, "a Go caller waits for an answer that will not come")
	}
	must(len(w.live.Ops) == len(w.oracle.ops), "a call that is over was not aborted")
	for op := range w.oracle.ops {
		must(slices.ContainsFunc(w.flights, func(f *flight) bool { return f.Op == op }), "a call is recorded as in flight, but was never sent")
	}
}

func (w *world) newID() string {
	w.serial++
	return fmt.Sprintf("id-%06d", w.serial)
}
