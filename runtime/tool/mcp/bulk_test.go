package mcp

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestLargeAnswersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		places := make(bulk, 2)
		var (
			reading atomic.Int32
			ends    []context.CancelFunc
		)
		for range 4 {
			ctx, end := context.WithCancel(t.Context())
			ends = append(ends, end)
			go func() {
				wait := places.turn(ctx)
				wait()
				wait() // Each read of an answer asks again.
				reading.Add(1)
			}()
			synctest.Wait()
		}
		assert.EqualValues(t, 2, reading.Load())

		ends[0]()
		synctest.Wait()
		assert.EqualValues(t, 3, reading.Load())

		for _, end := range ends {
			end()
		}
		synctest.Wait()
		assert.Empty(t, places)
	})
}
