package mcp

import (
	"context"
	"sync"
)

const (
	// bulkBytes is how much of an answer is read without waiting for a place.
	bulkBytes = 256 << 10
	// bulkPlaces bounds the larger answers of one server that are in memory at once.
	// Decoding holds several copies of each, before the runtime cuts it down.
	bulkPlaces = 4
)

// bulk makes large answers take turns. Each Set has its own, so a slow server
// holds up only its own callers.
type bulk chan struct{}

// turn returns a function that waits for a place, which is then held until ctx ends.
func (b bulk) turn(ctx context.Context) func() {
	return sync.OnceFunc(func() {
		select {
		case b <- struct{}{}:
			context.AfterFunc(ctx, func() { <-b })
		case <-ctx.Done():
		}
	})
}
