package resolve

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

const (
	// readTimeout bounds a live read, which belongs to none of those who wait for it.
	readTimeout  = 30 * time.Second
	longestPause = 50 * time.Millisecond
)

// tracker orders the live reads of one Rig, one at a time. Resolver.mu guards it.
type tracker struct {
	// last is the latest read that found the Rig.
	last    *read
	running *read
	// next gathers the callers for whom running began too early.
	next *read
}

// read is one live read. Its result is set before done is closed.
type read struct {
	began time.Time
	done  chan struct{}
	snapshot
	err error
}

func (r *read) wait(ctx context.Context) (*manifest.Build, error) {
	select {
	case <-r.done:
		return r.build, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("read the Rig: %w", context.Cause(ctx))
	}
}

// readSince returns a read that began, or will begin, no earlier than notBefore.
// Only the beginning counts: a read that ends later may have seen the old object.
func (r *Resolver) readSince(key types.NamespacedName, notBefore time.Time) *read {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.rigs[key]
	if t == nil {
		t = &tracker{}
		r.rigs[key] = t
	}
	for _, read := range []*read{t.last, t.running} {
		// A tie on a coarse clock proves nothing.
		if read != nil && read.began.After(notBefore) {
			return read
		}
	}
	if t.next == nil {
		t.next = &read{done: make(chan struct{})}
	}
	next := t.next
	if t.running == nil {
		r.startNext(key, t)
	}
	return next
}

// startNext is called with the lock held.
func (r *Resolver) startNext(key types.NamespacedName, t *tracker) {
	current := t.next
	t.running, t.next, current.began = current, nil, time.Now()
	var previous snapshot
	if t.last != nil {
		previous = t.last.snapshot
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
		defer cancel()
		current.snapshot, current.err = r.read(ctx, key, previous)
		pause := r.publish(t)
		close(current.done)
		time.Sleep(pause)
		r.finish(key, t)
	}()
}

// publish keeps a read's result, and returns how long to wait before the next.
// Callers that pile up during a read are a burst, and a pause lets more of them
// share one.
func (r *Resolver) publish(t *tracker) (pause time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case t.running.build != nil:
		t.last = t.running
	case t.running.err == nil:
		t.last = nil
	}
	if t.next == nil {
		return 0
	}
	return min(2*time.Since(t.running.began), longestPause)
}

func (r *Resolver) finish(key types.NamespacedName, t *tracker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.running = nil
	switch {
	case t.next != nil:
		r.startNext(key, t)
	case t.last == nil && r.rigs[key] == t:
		delete(r.rigs, key)
	}
}

// Forget frees what is held for a Rig that was deleted.
func (r *Resolver) Forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.rigs, key)
}

func (r *Resolver) knownLoops(key types.NamespacedName) map[string]*v1alpha1.Loop {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.rigs[key]; t != nil && t.last != nil {
		return t.last.loops
	}
	return nil
}
