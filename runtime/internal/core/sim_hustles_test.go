package core_test

import (
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// hustles checks that lanes are bounded, and first in, first out.
func (o *oracle) hustles(a *agent, r event.Record) {
	switch e := r.Event.(type) {
	case event.HustleQueued:
		j := &job{id: r.Sequence, agent: a}
		if e.Job == hustle.Classification {
			j.call = a.calls[e.Call]
		}
		o.lanes[e.Lane] = append(o.lanes[e.Lane], j)
		concurrent, queued := o.rig.hustles.Of(e.Lane)
		must(len(o.lanes[e.Lane]) <= concurrent+queued, "a lane holds too many hustles")
	case event.HustleCalled:
		lane, place := o.placeOf(e.Hustle)
		concurrent, _ := o.rig.hustles.Of(lane)
		must(place < concurrent, "a hustle ran out of its turn")
		o.spendCall()
		o.begin(&o.lanes[lane][place].op, a, r)
	case event.HustleEnded:
		lane, place := o.placeOf(e.Hustle)
		o.spendTokens(e.Usage)
		o.land(&o.lanes[lane][place].op)
		o.lanes[lane] = slices.Delete(o.lanes[lane], place, place+1)
	case event.Compacted:
		a.history = slices.Concat([]inference.Message{hustle.SummaryMessage(e.Summary)}, a.history[e.Messages:])
	}
}

func (o *oracle) checkLanes() {
	for lane, jobs := range o.lanes {
		concurrent, _ := o.rig.hustles.Of(lane)
		for place, j := range jobs {
			must(!o.ended && !j.agent.closed && (j.call == nil || j.call.result == nil), "a hustle outlives its purpose")
			must(place >= concurrent || j.op != 0 || j.backingOff || o.held || o.suspended, "a hustle waits although it has a place")
		}
	}
}

func (o *oracle) placeOf(id int64) (hustle.Lane, int) {
	for lane, jobs := range o.lanes {
		if place := slices.IndexFunc(jobs, func(j *job) bool { return j.id == id }); place >= 0 {
			return lane, place
		}
	}
	panic(violation("a record names a hustle that is in no lane"))
}

func (o *oracle) attemptOf(a *agent, hustleID int64) *attempt {
	if hustleID == 0 {
		return &a.attempt
	}
	lane, place := o.placeOf(hustleID)
	return &o.lanes[lane][place].attempt
}

// hasJob reports whether a call is being classified or, for nil, the agent compacted.
func (o *oracle) hasJob(a *agent, c *call) bool {
	return slices.ContainsFunc(slices.Concat(o.lanes[hustle.Blocking], o.lanes[hustle.Background]), func(j *job) bool { return j.agent == a && j.call == c })
}
