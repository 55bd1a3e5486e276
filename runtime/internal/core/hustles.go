package core

import (
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
)

// queueHustle reports false, at once, if the lane is full.
func (b *Batch) queueHustle(a *state.Agent, queued event.HustleQueued) bool {
	concurrent, waiting := b.plan.Hustles.Of(queued.Lane)
	if len(b.s.Lanes[queued.Lane])-concurrent >= waiting {
		return false
	}
	b.emit(a, queued)
	return true
}

// running returns the head of a lane: the hustles that hold its places.
func (b *Batch) running(lane hustle.Lane) []*state.Hustle {
	concurrent, _ := b.plan.Hustles.Of(lane)
	hustles := b.s.Lanes[lane]
	return hustles[:min(concurrent, len(hustles))]
}

// callHustle moves one hustle that has its place in a lane, and reports whether
// there was one.
func (b *Batch) callHustle() bool {
	for _, lane := range state.Lanes {
		for _, h := range b.running(lane) {
			if !h.Attempts.Busy() && !b.held() {
				b.attemptHustle(h)
				return true
			}
		}
	}
	return false
}

func (b *Batch) attemptHustle(h *state.Hustle) {
	if h.Call != nil && b.plan.Classifier == nil {
		b.dropHustle(h) // The session was restored under a rig that has none.
	} else if b.affordCall() {
		call := b.hustleCall(h)
		b.begin(b.emit(h.Agent, event.HustleCalled{Hustle: h.ID, Model: call.Request.Model.Name}), h.Agent, call)
	}
}

func (b *Batch) hustleCall(h *state.Hustle) CallModel {
	if h.Call != nil {
		return b.classificationCall(h.Call)
	}
	return b.compactionCall(h)
}

func (b *Batch) hustleReturned(h *state.Hustle, reply inference.Reply, err error) {
	if err != nil {
		b.hustleFailed(h, err)
		return
	}
	request := b.hustleCall(h).Request
	usage, _ := usageOf(reply, len(request.System)+state.Size(request.Messages[0]))
	b.emit(h.Agent, event.HustleEnded{Hustle: h.ID, Usage: usage})
	b.checkTokens()
	if h.Call != nil {
		b.classified(h.Call, reply)
	} else {
		b.compacted(h, reply)
	}
}

// hustleFailed retries only a compaction, as a person can stand in for the classifier.
func (b *Batch) hustleFailed(h *state.Hustle, err error) {
	switch failure, compacts := classify(err), h.Call == nil; {
	case compacts && failure.Kind == inference.ContextOverflow && h.Attempts.Failures+1 < maxAttempts:
		b.emit(h.Agent, event.AttemptFailed{Hustle: h.ID, Cause: brief(err.Error()), Overflow: true})
	case !b.retry(h.Agent, h, err, compacts && failure.Kind == inference.Transient, failure.RetryAfter):
		b.emit(h.Agent, event.HustleEnded{Hustle: h.ID, Failure: brief(err.Error())})
	}
}

// dropHustle ends a hustle, if there is one, whose result is no longer needed.
func (b *Batch) dropHustle(h *state.Hustle) {
	if h != nil {
		b.emit(h.Agent, event.HustleEnded{Hustle: h.ID, Failure: "no longer needed"})
	}
}
