package connect

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// readTimeout bounds one read from the API server.
	readTimeout = 10 * time.Second
	// absenceAge is how long an object that was not found is taken to be absent.
	absenceAge = time.Second
	// forgetAfter is how long anything unused is sure to stay in memory.
	forgetAfter = 10 * time.Minute
)

// cache remembers live reads, which unlike an informer need no right to list or
// watch. Callers share a read, and a failed one leaves the last value in use.
type cache[V any] struct {
	read    func(context.Context, client.ObjectKey) (V, error)
	flights singleflight.Group

	mu      sync.Mutex
	entries map[client.ObjectKey]cached[V]
	swept   time.Time
}

type cached[V any] struct {
	value   V
	checked time.Time
}

func newCache[V any](read func(context.Context, client.ObjectKey) (V, error)) *cache[V] {
	return &cache[V]{read: read, entries: map[client.ObjectKey]cached[V]{}}
}

// get returns a value that was checked within maxAge.
func (c *cache[V]) get(ctx context.Context, key client.ObjectKey, maxAge time.Duration) (V, error) {
	if entry, ok := c.lookup(key); ok && time.Since(entry.checked) < maxAge {
		return entry.value, nil
	}
	// The read outlives a caller that gives up, as others may be waiting for it.
	flight := c.flights.DoChan(key.String(), func() (any, error) { return c.refresh(context.WithoutCancel(ctx), key) })
	select {
	case result := <-flight:
		value, _ := result.Val.(V)
		return value, result.Err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}

func (c *cache[V]) refresh(ctx context.Context, key client.ObjectKey) (V, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	value, err := c.read(ctx, key)
	if err != nil {
		last, ok := c.lookup(key)
		if !ok {
			return value, err
		}
		value = last.value
	}
	c.store(key, value)
	return value, nil
}

// expire keeps the value for the case that the next read fails.
func (c *cache[V]) expire(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.entries[key]; ok {
		c.entries[key] = cached[V]{value: entry.value}
	}
}

func (c *cache[V]) lookup(key client.ObjectKey) (cached[V], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[key]
	return entry, ok
}

func (c *cache[V]) store(key client.ObjectKey, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.entries[key] = cached[V]{value: value, checked: now}
	if now.Sub(c.swept) > forgetAfter {
		c.swept = now
		maps.DeleteFunc(c.entries, func(_ client.ObjectKey, old cached[V]) bool { return now.Sub(old.checked) > forgetAfter })
	}
}
