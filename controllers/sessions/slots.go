package sessions

import (
	"container/list"
	"sync"
)

// slots bounds the Sessions that have calls in flight. A slot that comes free
// goes to the namespace that has the fewest, and there to its longest waiter.
type slots struct {
	options Options
	// granted is told of a waiter that now holds a slot.
	granted func(request)

	mu         sync.Mutex
	holders    map[request]bool
	waiters    map[request]*list.Element
	namespaces map[string]*namespaceSlots
	// turns counts grants, to take namespaces that hold equally many in turn.
	turns uint64
}

type namespaceSlots struct {
	held     int
	waiting  list.List // of request
	lastTurn uint64
}

func newSlots(options Options, granted func(request)) *slots {
	return &slots{
		options:    options,
		granted:    granted,
		holders:    map[request]bool{},
		waiters:    map[request]*list.Element{},
		namespaces: map[string]*namespaceSlots{},
	}
}

// acquire reports whether the Session holds a slot. If not, it waits for one.
func (s *slots) acquire(key request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders[key] || s.waiters[key] != nil {
		return s.holders[key]
	}
	ns := s.namespaces[key.Namespace]
	if ns == nil {
		ns = &namespaceSlots{}
		s.namespaces[key.Namespace] = ns
	}
	if ns.waiting.Len() == 0 && s.hasRoom(key.Namespace) {
		s.grant(key)
		return true
	}
	s.waiters[key] = ns.waiting.PushBack(key)
	return false
}

// release gives up a Session's slot, or its place in the queue, if it has either.
func (s *slots) release(key request) {
	s.mu.Lock()
	ns, freed := s.namespaces[key.Namespace], s.holders[key]
	if freed {
		delete(s.holders, key)
		ns.held--
	} else if place := s.waiters[key]; place != nil {
		delete(s.waiters, key)
		ns.waiting.Remove(place)
	}
	if ns != nil && ns.held == 0 && ns.waiting.Len() == 0 {
		delete(s.namespaces, key.Namespace)
	}
	s.mu.Unlock()
	if freed {
		s.dispatch()
	}
}

// dispatch hands out whatever slots are free.
func (s *slots) dispatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ns := s.next(); ns != nil; ns = s.next() {
		key, _ := ns.waiting.Remove(ns.waiting.Front()).(request)
		delete(s.waiters, key)
		s.grant(key)
		s.granted(key)
	}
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

func (s *slots) next() (best *namespaceSlots) {
	if len(s.waiters) == 0 {
		return nil
	}
	for name, ns := range s.namespaces {
		better := best == nil || ns.held < best.held || ns.held == best.held && ns.lastTurn < best.lastTurn
		if ns.waiting.Len() > 0 && better && s.hasRoom(name) {
			best = ns
		}
	}
	return best
}

func (s *slots) hasRoom(namespace string) bool {
	o := &s.options
	return len(s.holders) < o.Share.Portion(o.MaxRunning, "") && s.namespaces[namespace].held < o.Share.Portion(o.MaxRunningPerNamespace, namespace)
}

func (s *slots) grant(key request) {
	s.turns++
	s.holders[key] = true
	ns := s.namespaces[key.Namespace]
	ns.held, ns.lastTurn = ns.held+1, s.turns
}
