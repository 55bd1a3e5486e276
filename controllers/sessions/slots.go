package sessions

import (
	"cmp"
	"container/list"
	"sync"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

var (
	noSlot   = &obstacle{v1alpha1.ReasonQueued, "the operator's ceiling on running Sessions is reached; this one goes on when its turn comes"}
	noMemory = &obstacle{v1alpha1.ReasonQueued, "running Sessions fill the operator's memory; this one goes on when its turn comes, or sooner with a higher memory limit"}
)

// slots bounds the Sessions that have calls in flight, by their number and by the
// size of their histories. A slot that comes free goes to the namespace that has the
// fewest, and there to the head of its queue.
type slots struct {
	options Options
	// granted is told of a waiter that now holds a slot.
	granted func(request)

	mu         sync.Mutex
	claims     map[request]*claim
	namespaces map[string]*namespaceSlots
	holders    list.List // of *claim, in order of their grants
	bytes      int64
	// clock counts arrivals and grants.
	clock uint64
}

// claim is a Session that holds a slot or waits for one.
type claim struct {
	key       request
	namespace *namespaceSlots
	bytes     int64
	arrival   uint64
	holds     bool
	// place is among the holders, or else in the namespace's queue.
	place *list.Element
}

func claimAt(place *list.Element) *claim {
	c, _ := place.Value.(*claim)
	return c
}

type namespaceSlots struct {
	held    int
	bytes   int64
	waiting list.List // of *claim, in order of arrival
	// lastGrant takes namespaces that hold equally many in turn.
	lastGrant uint64
}

func newSlots(options Options, granted func(request)) *slots {
	return &slots{options: options, granted: granted, claims: map[request]*claim{}, namespaces: map[string]*namespaceSlots{}}
}

// acquire says why a Session with histories of this size may not make a call, if
// so. It then waits for a slot or, if it holds one, should yield that.
func (s *slots) acquire(key request, bytes int64) *obstacle {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.claims[key]
	if c == nil {
		c = s.arrive(key, bytes)
	} else {
		s.resize(c, bytes)
	}
	switch {
	case s.crowdedOut(c):
		return noMemory
	case !c.holds:
		return noSlot
	default:
		return nil
	}
}

// yield moves a holder back to its queue, ahead of those that arrived after it.
func (s *slots) yield(key request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.claims[key]
	if c == nil || !c.holds {
		return
	}
	s.leave(c)
	queue := &c.namespace.waiting
	c.place = queue.PushFront(c)
	for next := c.place.Next(); next != nil && claimAt(next).arrival < c.arrival; next = c.place.Next() {
		queue.MoveAfter(c.place, next)
	}
	s.grantFree()
}

// release gives up a Session's slot, or its place in the queue, if it has either.
func (s *slots) release(key request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.claims[key]
	if c == nil {
		return
	}
	s.leave(c)
	delete(s.claims, key)
	if ns := c.namespace; ns.held == 0 && ns.waiting.Len() == 0 {
		delete(s.namespaces, key.Namespace)
	}
	s.grantFree()
}

// dispatch hands out whatever slots are free.
func (s *slots) dispatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grantFree()
}

func (s *slots) counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := make(map[string]int, len(s.namespaces))
	for name, ns := range s.namespaces {
		counts[name] = ns.held
	}
	return counts
}

func (s *slots) arrive(key request, bytes int64) *claim {
	if s.namespaces[key.Namespace] == nil {
		s.namespaces[key.Namespace] = &namespaceSlots{}
	}
	s.clock++
	c := &claim{key: key, namespace: s.namespaces[key.Namespace], bytes: bytes, arrival: s.clock}
	s.claims[key], c.place = c, c.namespace.waiting.PushBack(c)
	if c.namespace.waiting.Len() == 1 && s.hasRoom(c) {
		s.grant(c)
	}
	return c
}

func (s *slots) resize(c *claim, bytes int64) {
	growth := bytes - c.bytes
	c.bytes = bytes
	if c.holds {
		s.count(c.namespace, 0, growth)
		if growth < 0 {
			s.grantFree()
		}
	}
}

func (s *slots) grantFree() {
	for c := s.next(); c != nil; c = s.next() {
		s.grant(c)
		s.granted(c.key)
	}
}

func (s *slots) next() (best *claim) {
	if len(s.claims) == s.holders.Len() {
		return nil
	}
	for _, ns := range s.namespaces {
		better := best == nil || cmp.Or(cmp.Compare(ns.held, best.namespace.held), cmp.Compare(ns.lastGrant, best.namespace.lastGrant)) < 0
		if head := ns.waiting.Front(); head != nil && better && s.hasRoom(claimAt(head)) {
			best = claimAt(head)
		}
	}
	return best
}

func (s *slots) hasRoom(c *claim) bool {
	o := &s.options
	return s.holders.Len() < o.Share.Portion(o.MaxRunning, "") &&
		c.namespace.held < o.Share.Portion(o.MaxRunningPerNamespace, c.key.Namespace) && !s.crowdedOut(c)
}

// crowdedOut reports that earlier holders fill the memory, and that the claim would
// take its namespace past an even part of that. Later holders do not count, so
// the first always gets on, and each becomes the first in time.
func (s *slots) crowdedOut(c *claim) bool {
	limit, earlier, inNamespace := s.options.MaxHistoryBytes, s.bytes, c.namespace.bytes
	for place := c.place; c.holds && place != nil && earlier > limit; place = place.Next() {
		later := claimAt(place)
		earlier -= later.bytes
		if later.namespace == c.namespace {
			inNamespace -= later.bytes
		}
	}
	return earlier > limit && inNamespace+c.bytes > limit/int64(len(s.namespaces))
}

func (s *slots) grant(c *claim) {
	s.leave(c)
	s.clock++
	c.holds, c.place, c.namespace.lastGrant = true, s.holders.PushBack(c), s.clock
	s.count(c.namespace, 1, c.bytes)
}

// leave takes a claim out of its place.
func (s *slots) leave(c *claim) {
	if !c.holds {
		c.namespace.waiting.Remove(c.place)
		return
	}
	c.holds = false
	s.holders.Remove(c.place)
	s.count(c.namespace, -1, -c.bytes)
}

func (s *slots) count(ns *namespaceSlots, held int, bytes int64) {
	ns.held += held
	ns.bytes += bytes
	s.bytes += bytes
}
