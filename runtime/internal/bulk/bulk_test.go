package bulk

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestLargeMessagesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			queue   = NewQueue()
			reading atomic.Int32
			readers []*Reader
			ends    []context.CancelFunc
		)
		for range places + 3 {
			ctx, end := context.WithCancel(t.Context())
			r := ReaderOf(queue.Join(ctx))
			readers, ends = append(readers, r), append(ends, end)
			go func() {
				r.Count(2*freeBytes, 2*freeBytes)
				r.Count(freeBytes, 3*freeBytes) // It has its place already.
				reading.Add(1)
			}()
			synctest.Wait()
		}
		assert.EqualValues(t, places, reading.Load())

		readers[0].Digested()
		ends[1]()
		synctest.Wait()
		assert.EqualValues(t, places+2, reading.Load())

		for _, end := range ends {
			end()
		}
		synctest.Wait()
		assert.Empty(t, queue)
	})
}

func TestAMessageThatNobodyWaitsForGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue()
		r := ReaderOf(queue.Join(t.Context()))
		r.Count(2*freeBytes, 2*freeBytes)
		time.Sleep(time.Hour)
		r.Count(1, 0)
		assert.Len(t, queue, 1)

		time.Sleep(digestTime)
		synctest.Wait()
		assert.Empty(t, queue)
	})
}

func TestALongStreamOfSmallMessagesNeedsNoPlace(t *testing.T) {
	queue := NewQueue()
	framed, unframed := ReaderOf(queue.Join(t.Context())), ReaderOf(queue.Join(t.Context()))
	for i := range int64(10) {
		framed.Count(freeBytes, 100)
		unframed.Count(freeBytes, (i+1)*freeBytes)
		assert.Empty(t, queue)
		unframed.Digested()
	}
}
