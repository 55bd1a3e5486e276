// Package bulk makes a server's large messages take turns. Decoding holds several
// copies of a message, so a hundred at once would not fit in memory.
package bulk

import (
	"context"
	"sync"
	"time"
)

const (
	// freeBytes is how much of a message is read without waiting for a place.
	freeBytes = 256 << 10
	places    = 4
	// digestTime is how long a message that has been read may keep its place. Nobody
	// reports on one that nobody waits for, such as a late answer.
	digestTime = time.Second
)

// Queue holds the places of one server, so that a slow server holds up only its
// own callers.
type Queue chan struct{}

// NewQueue returns a Queue whose places are all free.
func NewQueue() Queue { return make(Queue, places) }

// Reader is one caller's part in a Queue. A nil Reader never waits.
type Reader struct {
	queue Queue
	life  context.Context

	mu         sync.Mutex
	undigested int64
	// leave is set while a place is awaited or held.
	leave context.CancelFunc
}

type readerKey struct{}

// Join returns a context whose requests share a new Reader. Any place that the
// Reader has is given up when ctx ends.
func (q Queue) Join(ctx context.Context) context.Context {
	return context.WithValue(ctx, readerKey{}, &Reader{queue: q, life: ctx})
}

// ReaderOf returns a context's Reader, or nil.
func ReaderOf(ctx context.Context) *Reader {
	r, _ := ctx.Value(readerKey{}).(*Reader)
	return r
}

// Count notes that n more bytes were read, and that the unfinished message has at
// most size. Once that message is large, Count waits for a place.
func (r *Reader) Count(n int, size int64) {
	if r == nil {
		return
	}
	r.mu.Lock()
	if r.undigested > freeBytes && size <= freeBytes {
		time.AfterFunc(digestTime, r.Digested)
	}
	r.undigested = min(r.undigested+int64(n), size)
	if r.undigested <= freeBytes || r.leave != nil {
		r.mu.Unlock()
		return
	}
	turn, leave := context.WithCancel(r.life)
	r.leave = leave
	r.mu.Unlock()

	select {
	case r.queue <- struct{}{}:
		context.AfterFunc(turn, func() { <-r.queue })
	case <-turn.Done():
	}
}

// Digested says that what was read has been decoded, and gives up the place.
func (r *Reader) Digested() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leave != nil {
		r.leave()
	}
	r.undigested, r.leave = 0, nil
}
