package session

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// feed tells readers that there is something new, and keeps nothing for them, so
// that none can hold up the session.
type feed struct {
	commits, typing signal

	mu     sync.Mutex
	drafts map[int64]*draft
}

type draft struct {
	agent identity.AgentID
	text  strings.Builder
}

// beginDraft returns the function that takes a model call's text as it arrives.
func (f *feed) beginDraft(call int64, agent identity.AgentID) func(string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.drafts == nil {
		f.drafts = map[int64]*draft{}
	}
	d := &draft{agent: agent}
	f.drafts[call] = d
	return func(text string) {
		f.mu.Lock()
		d.text.WriteString(text)
		f.mu.Unlock()
		f.typing.notify()
	}
}

func (f *feed) endDraft(call int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.drafts, call)
}

// snapshot returns the whole text so far of each call in flight, oldest first.
func (f *feed) snapshot() []Draft {
	f.mu.Lock()
	defer f.mu.Unlock()
	var drafts []Draft
	for call, d := range f.drafts {
		drafts = append(drafts, Draft{Agent: d.agent, Call: call, Text: d.text.String()})
	}
	slices.SortFunc(drafts, func(x, y Draft) int { return cmp.Compare(x.Call, y.Call) })
	return drafts
}

// signal wakes any number of waiters, and costs nothing while there is none.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// wait returns a channel that the next notify closes.
func (s *signal) wait() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
