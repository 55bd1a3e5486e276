package state

import (
	"errors"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Hustle is an internal model call that runs or waits in a lane.
type Hustle struct {
	ID    int64
	Agent *Agent
	Lane  hustle.Lane
	// Call is what a classification judges. It is nil for a compaction.
	Call *Call
	// Messages is how much of the history a compaction summarises.
	Messages int
	Attempts Attempts
	// Overflows counts the attempts that the provider found too long.
	Overflows int
}

// Lanes lists the lanes in a fixed order.
var Lanes = [...]hustle.Lane{hustle.Blocking, hustle.Background}

var errNoHustle = errors.New("the agent has no such hustle")

func (s *Session) hustle(a *Agent, id int64) *Hustle {
	for _, lane := range Lanes {
		for _, h := range s.Lanes[lane] {
			if h.ID == id && h.Agent == a {
				return h
			}
		}
	}
	return nil
}

func (s *Session) queueHustle(a *Agent, e event.HustleQueued) error {
	h := &Hustle{ID: s.Sequence, Agent: a, Lane: e.Lane, Messages: e.Messages}
	switch call := a.openCall(e.Call); {
	case !slices.Contains(Lanes[:], e.Lane):
		return errors.New("the lane is unknown")
	case e.Job == hustle.Compaction && a.Compaction == nil && e.Messages > 0 && e.Messages < len(a.History.Messages):
		a.Compaction = h
		a.Turn.Squeezed = a.Turn.Squeezed || e.Lane == hustle.Blocking
	case e.Job == hustle.Classification && call != nil && call.Tool != nil && !call.Classified:
		h.Call, call.Classification, call.Classified = call, h, true
	default:
		return errors.New("the agent has no need of that hustle")
	}
	s.Lanes[e.Lane] = append(s.Lanes[e.Lane], h)
	return nil
}

func (s *Session) callHustle(h *Hustle) error {
	if h == nil {
		return errNoHustle
	}
	s.charge(h.Agent, view.Usage{ModelCalls: 1})
	return s.attempt(&h.Attempts, Op{Agent: h.Agent, Hustle: h})
}

func (s *Session) endHustle(h *Hustle, e event.HustleEnded) error {
	if h == nil {
		return errNoHustle
	}
	s.charge(h.Agent, view.Usage{Usage: e.Usage})
	delete(s.Ops, h.Attempts.Op)
	delete(s.timers, Timer{BackoffTimer, h.Agent.ID, h.ID})
	s.Lanes[h.Lane] = slices.DeleteFunc(s.Lanes[h.Lane], func(queued *Hustle) bool { return queued == h })
	if h.Call != nil {
		h.Call.Classification = nil
	} else {
		h.Agent.Compaction = nil
	}
	return nil
}
