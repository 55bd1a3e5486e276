package session_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/session"
)

func TestASlowReaderStallsNothingAndMissesNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.team(takes(time.Second, once(times(20, scripted.Start("worker", "x"))...)), takes(time.Second, done))
		s.start()

		var seen []event.Record
		for record, err := range s.session.Follow(s.Context(), 0) {
			require.NoError(s, err)
			if record.Sequence != 0 {
				seen = append(seen, record)
			}
			time.Sleep(time.Hour)
		}

		status := s.wait()
		assert.Equal(s, 3*time.Second, status.EndedAt.Sub(status.StartedAt))
		assert.Equal(s, s.records(), seen)
	})
}

func TestAReaderSeesTextAsItIsWritten(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			for _, piece := range []string{"one ", "two ", "three"} {
				req.OnText(piece)
				time.Sleep(time.Second)
			}
			return scripted.Fail(inference.Rejected, "the stream broke")
		})
		s.start()
		joined := s.pass(1500 * time.Millisecond)

		var seen []string
		for record, err := range s.session.Follow(s.Context(), joined.Sequence-1) {
			require.NoError(s, err)
			if draft, ok := record.Event.(session.Draft); ok {
				assert.Equal(s, joined.Sequence, draft.Call)
				seen = append(seen, fmt.Sprintf("%d:%s", draft.Offset, draft.Text))
			} else {
				seen = append(seen, record.Kind())
			}
		}
		assert.Equal(s, []string{"ModelCalled", "0:one two ", "8:three", "AttemptFailed", "TurnEnded", "SessionEnded"}, seen)
	})
}

func TestFollowingEndsWithItsContextOrItsSession(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		idle := s.start(interactive)
		ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
		defer cancel()
		faults := func(ctx context.Context) (errs []error) {
			for _, err := range s.session.Follow(ctx, idle.Sequence) {
				errs = append(errs, err)
			}
			return errs
		}

		assert.Equal(s, []error{context.DeadlineExceeded}, faults(ctx))
		time.AfterFunc(time.Minute, s.crash)
		assert.Empty(s, faults(s.Context()))
	})
}
