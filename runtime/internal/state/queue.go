package state

import (
	"errors"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Input is text that waits in an agent's queue.
type Input struct {
	ID   int64
	Text string
	// Request is nil for a person's message or a hand-back.
	Request *Request
	// HandBack is the request that this input answers, or zero.
	HandBack int64
}

// Request is a start or a message whose answer a parent is still owed.
type Request struct {
	ID         int64
	Child      *Agent
	Start      bool
	Background bool
	// Call is the parent's tool call that waits for the answer, if one does.
	Call *Call
	// Taken reports that the input has left the queue for a turn.
	Taken    bool
	Delivery tool.DeliveryStatus
}

// QueuedRequests counts the requests that wait for a turn.
func (a *Agent) QueuedRequests() int {
	waiting := 0
	for _, r := range a.Requests {
		if !r.Taken {
			waiting++
		}
	}
	return waiting
}

func (s *Session) queueInput(a *Agent, e event.InputQueued) error {
	if a.Tombstone != nil {
		return errors.New("the agent is closed")
	}
	input := &Input{ID: s.Sequence, Text: e.Text, HandBack: e.HandBack}
	switch {
	case e.Request != nil && e.HandBack != 0:
		return errors.New("the input is both a request and a hand-back")
	case e.Request != nil:
		var err error
		if input.Request, err = s.openRequest(a, *e.Request); err != nil {
			return err
		}
	case e.HandBack != 0:
		a.Owed++
	case s.Messages[e.MessageID]:
		return errors.New("the message was accepted already")
	case e.MessageID != "":
		s.Messages[e.MessageID], s.accepted = true, append(s.accepted, e.MessageID)
	}
	a.Queue = append(a.Queue, input)
	s.work++
	return nil
}

func (s *Session) openRequest(child *Agent, e event.Request) (*Request, error) {
	if child.Parent == nil {
		return nil, errors.New("a primer takes no request")
	}
	r := &Request{ID: s.Sequence, Child: child, Start: e.Start, Background: e.Background, Delivery: tool.DeliveryPending}
	if e.Call != nil {
		if r.Call = child.Parent.openCall(*e.Call); r.Call == nil {
			return nil, errNoCall
		}
	}
	s.Requests[r.ID] = r
	child.Requests = append(child.Requests, r)
	child.Parent.Owed++
	s.setTimer(Timer{RequestTimer, child.ID, r.ID}, e.Timeout)
	return r, nil
}

// take moves inputs, named in the queue's order, into history.
func (s *Session) take(a *Agent, ids []int64, delivery tool.DeliveryStatus) error {
	if a.Turn != nil && a.Turn.Step != nil {
		return errors.New("input would part a tool call from its result")
	}
	s.dequeue(a, len(ids), func(input *Input) bool {
		if input.ID != ids[0] {
			return false
		}
		ids = ids[1:]
		a.History.add(inference.Message{Role: inference.RoleUser, Text: input.Text})
		if r := input.Request; r != nil {
			r.Taken, r.Delivery = true, delivery
		}
		return true
	})
	if len(ids) > 0 {
		return errors.New("the input is not in the queue")
	}
	return nil
}

// dequeue offers the inputs to leaves in order, until n have left. It never
// touches the rest, so a long queue costs a turn no more than a short one.
func (s *Session) dequeue(a *Agent, n int, leaves func(*Input) bool) {
	var passed []*Input
	gone := 0
	for _, input := range a.Queue {
		if gone == n {
			break
		}
		if !leaves(input) {
			passed = append(passed, input)
			continue
		}
		gone++
		s.work--
		if input.HandBack != 0 {
			a.Owed--
		}
	}
	clear(a.Queue[:gone])
	a.Queue = a.Queue[gone:]
	copy(a.Queue, passed)
}

var errNoRequest = errors.New("the agent has no such open request")

func (s *Session) detach(a *Agent, e event.RequestDetached) error {
	r := s.Requests[e.Request]
	if r == nil || r.Child != a {
		return errNoRequest
	}
	r.Background, r.Call = true, nil
	if !r.Start {
		delete(s.timers, Timer{RequestTimer, a.ID, r.ID})
	}
	return nil
}

func (s *Session) resolve(a *Agent, e event.RequestResolved) error {
	r := s.Requests[e.Request]
	if r == nil || r.Child != a {
		return errNoRequest
	}
	if !r.Taken {
		s.dequeue(a, 1, func(input *Input) bool { return input.Request == r })
	}
	a.Requests = slices.DeleteFunc(a.Requests, func(open *Request) bool { return open == r })
	a.Parent.Owed--
	delete(s.Requests, r.ID)
	delete(s.timers, Timer{RequestTimer, a.ID, r.ID})
	// An agent that is stopped between turns has no TurnEnded to say so.
	if a.Last.Reason == "" || a.Last.Reason == event.ReasonCompleted && e.Status != tool.ResponseCompleted {
		a.Last = event.TurnEnded{Reason: event.ReasonInterrupted}
		if e.Status == tool.ResponseTimedOut {
			a.Last.Reason = event.ReasonTimedOut
		}
	}
	return nil
}
