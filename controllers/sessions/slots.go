package sessions

import (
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
	usage
	// turns counts grants, to take namespaces that hold equally many in turn.
	turns uint64
}

// claim is a Session that holds a slot or waits for one.
type claim struct {
	key       request
	namespace *namespaceSlots
	bytes     int64
	// place is nil for a holder.
	place *list.Element
}

// usage is what some holders take.
type usage struct {
	held  int
	bytes int64
}

type namespaceSlots struct {
	name string
	usage
	waiting  list.List // of *claim
	lastTurn uint64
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
	switch {
	case c == nil:
		c = &claim{key: key, namespace: s.namespace(key.Namespace), bytes: bytes}
		s.claims[key] = c
		if c.namespace.waiting.Len() == 0 && s.hasRoom(c.namespace) {
			s.grant(c)
			return nil
		}
		c.place = c.namespace.waiting.PushBack(c)
	case c.place == nil:
		return s.resize(c, bytes)
	}
	c.bytes = bytes
	if s.fillsMemory(c.namespace, 0) {
		return noMemory
	}
	return noSlot
}

func (s *slots) resize(holder *claim, bytes int64) *obstacle {
	growth := bytes - holder.bytes
	holder.bytes = bytes
	s.add(holder.namespace, usage{bytes: growth})
	if growth < 0 {
		s.grantFree()
	}
	if s.fillsMemory(holder.namespace, bytes) {
		return noMemory
	}
	return nil
}

// yield moves a holder to the head of its queue, so that what was begun ends first.
func (s *slots) yield(key request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.claims[key]; c != nil && c.place == nil {
		s.add(c.namespace, usage{-1, -c.bytes})
		c.place = c.namespace.waiting.PushFront(c)
		s.grantFree()
	}
}

// release gives up a Session's slot, or its place in the queue, if it has either.
func (s *slots) release(key request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.claims[key]
	if c == nil {
		return
	}
	delete(s.claims, key)
	ns := c.namespace
	if c.place == nil {
		s.add(ns, usage{-1, -c.bytes})
	} else {
		ns.waiting.Remove(c.place)
	}
	if ns.held == 0 && ns.waiting.Len() == 0 {
		delete(s.namespaces, ns.name)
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

func (s *slots) namespace(name string) *namespaceSlots {
	if s.namespaces[name] == nil {
		s.namespaces[name] = &namespaceSlots{name: name}
	}
	return s.namespaces[name]
}

func (s *slots) grantFree() {
	for ns := s.next(); ns != nil; ns = s.next() {
		c, _ := ns.waiting.Remove(ns.waiting.Front()).(*claim)
		s.grant(c)
		s.granted(c.key)
	}
}

func (s *slots) next() (best *namespaceSlots) {
	if len(s.claims) == s.held {
		return nil
	}
	for _, ns := range s.namespaces {
		better := best == nil || ns.held < best.held || ns.held == best.held && ns.lastTurn < best.lastTurn
		if ns.waiting.Len() > 0 && better && s.hasRoom(ns) {
			best = ns
		}
	}
	return best
}

func (s *slots) hasRoom(ns *namespaceSlots) bool {
	o := &s.options
	return s.held < o.Share.Portion(o.MaxRunning, "") && ns.held < o.Share.Portion(o.MaxRunningPerNamespace, ns.name) && !s.fillsMemory(ns, 0)
}

// fillsMemory reports that the memory is taken, and the namespace has more than an
// even part of it. The asker's own bytes do not count, so that no Session is too
// large to run.
func (s *slots) fillsMemory(ns *namespaceSlots, own int64) bool {
	limit := s.options.MaxHistoryBytes
	return s.bytes-own > limit && ns.bytes-own > limit/int64(len(s.namespaces))
}

func (s *slots) grant(c *claim) {
	s.turns++
	c.place, c.namespace.lastTurn = nil, s.turns
	s.add(c.namespace, usage{1, c.bytes})
}

func (s *slots) add(ns *namespaceSlots, more usage) {
	for _, total := range []*usage{&s.usage, &ns.usage} {
		total.held += more.held
		total.bytes += more.bytes
	}
}
