package sessions

import (
	"context"
	"errors"
	"sync"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

var errStopping = errors.New("the operator is stopping")

// host holds the sessions that are loaded in this process.
type host struct {
	// loading is held shared through each load, so that a drain misses none.
	loading  sync.RWMutex
	stopping bool

	mu       sync.Mutex
	runs     map[identity.SessionID]*run
	watchers map[identity.SessionID]chan struct{}
}

func newHost() *host {
	return &host{runs: map[identity.SessionID]*run{}, watchers: map[identity.SessionID]chan struct{}{}}
}

// Loaded returns the session of that id if it is loaded in this process, and a
// channel that is closed when it is next loaded or is deleted.
func (r *Reconciler) Loaded(id identity.SessionID) (*session.Session, <-chan struct{}) {
	h := r.host
	h.mu.Lock()
	next := h.watchers[id]
	if next == nil {
		next = make(chan struct{})
		h.watchers[id] = next
	}
	h.mu.Unlock()
	return h.get(id), next
}

func (h *host) get(id identity.SessionID) *session.Session {
	if r := h.run(id); r != nil {
		return r.Session
	}
	return nil
}

func (h *host) run(id identity.SessionID) *run {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.runs[id]
}

// load gives a run the session that open returns.
func (h *host) load(r *run, open func() (*session.Session, error)) (err error) {
	h.loading.RLock()
	defer h.loading.RUnlock()
	if h.stopping {
		return errStopping
	}
	if r.Session, err = open(); err != nil {
		return err
	}
	defer h.dismissWatchers(r.key.journalID())
	h.mu.Lock()
	defer h.mu.Unlock()
	if !r.closed.Load() {
		h.runs[r.key.journalID()] = r
	}
	return nil
}

// unload notes that a run has closed, which it may do before its load returns.
func (h *host) unload(r *run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.closed.Store(true)
	delete(h.runs, r.key.journalID())
}

func (h *host) dismissWatchers(id identity.SessionID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if next := h.watchers[id]; next != nil {
		close(next)
		delete(h.watchers, id)
	}
}

// close drains the chosen sessions, all at once, and waits for them.
func (h *host) close(ctx context.Context, chosen func(request) bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	h.loading.Lock()
	defer h.loading.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.runs {
		if chosen(r.key) {
			r.drained.Store(true)
			closing.Go(func() { r.Close(ctx) })
		}
	}
}

// drainOnStop keeps the manager from stopping until the calls in flight have
// finished or their time is up, so that a restart repeats none of them.
func (h *host) drainOnStop(ctx context.Context) error {
	<-ctx.Done()
	h.loading.Lock()
	h.stopping = true
	h.loading.Unlock()
	h.close(context.WithoutCancel(ctx), func(request) bool { return true })
	return nil
}
