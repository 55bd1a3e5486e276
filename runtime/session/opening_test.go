package session_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// signalledStore ends the caller's context while an append is landing.
type signalledStore struct {
	journal.Store
	journal.Writer
	signal func()
}

func (s signalledStore) Claim(ctx context.Context, id identity.SessionID) (_ journal.Writer, err error) {
	s.Writer, err = s.Store.Claim(ctx, id)
	return s, err
}

func (s signalledStore) Append(ctx context.Context, after int64, records [][]byte) error {
	if err := s.Writer.Append(ctx, after, records); err != nil {
		return err
	}
	s.signal()
	return ctx.Err()
}

func TestASignalDuringARestoreDoesNotLoseTheCallThatItRecorded(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{Approval: tool.ApprovalAlways}, nil)
		s.loop("lead", once(use("write", "x")), write.option)
		approve := control.Decision{ID: s.run().Approvals[0].ID, Approve: true}
		s.session.Close(s.Context())

		ctx, signal := context.WithCancel(s.Context())
		definition, err := rig.Define(rig.WithLoops(s.loops...), rig.WithPrimers("lead"),
			rig.WithSessionStore(signalledStore{Store: s.store, signal: signal}))
		require.NoError(s, err)
		s.adopt(definition.Restore(ctx, session.Config{ID: s.session.ID(), Controls: []control.Control{approve}}))

		assert.Equal(s, view.Succeeded, s.wait().Phase)
		assert.Len(s, write.ran(), 1)
	})
}

func TestAnEndedContextStartsNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		_, err := s.rig().Start(ended(), session.Config{Input: "go"})
		assert.ErrorIs(s, err, context.Canceled)
		assert.Zero(s, s.calls("lead"))
	})
}

func TestAReopenedSessionGoesOnAsARestoredOneWould(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{Approval: tool.ApprovalAlways}, nil)
		s.loop("lead", once(use("write", "x")), write.option)
		approve := control.Decision{ID: s.open(session.Config{Input: "go", CloseWhenQuiet: true}).Approvals[0].ID, Approve: true}
		former := s.session

		s.adopt(former.Reopen(s.Context(), session.Config{Controls: []control.Control{approve}}))
		status := s.wait()
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Len(s, write.ran(), 1)
		assert.Equal(s, status, s.restore())

		_, err := former.Status()
		assert.ErrorIs(s, err, session.ErrClosed)
		_, err = former.Reopen(s.Context(), session.Config{Controls: []control.Control{approve}})
		assert.ErrorIs(s, err, session.ErrClosed)
	})
}

func TestReopeningDoesNotResendACallThatWasAborted(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{}, func(ctx context.Context, _ tool.Call) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		s.loop("lead", once(use("write", "x")), write.option)
		s.start()
		s.crash()

		s.adopt(s.session.Reopen(s.Context(), session.Config{}))
		assert.Equal(s, view.Succeeded, s.wait().Phase)
		assert.Len(s, write.ran(), 1)
		assert.Contains(s, s.saw("lead", inference.RoleTool)[0].Text, "unknown")
	})
}

func TestASessionThatAnotherHasWrittenDoesNotReopen(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{Approval: tool.ApprovalAlways}, nil)
		s.loop("lead", once(use("write", "x")), write.option)
		approval := s.open(session.Config{Input: "go", CloseWhenQuiet: true}).Approvals[0].ID
		former := s.session
		s.restore(control.Decision{ID: approval})

		_, err := former.Reopen(s.Context(), session.Config{Controls: []control.Control{control.Decision{ID: approval, Approve: true}}})
		assert.ErrorIs(s, err, journal.ErrFenced)
		assert.Empty(s, write.ran())
	})
}

func TestASessionThatFaultedDoesNotReopen(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", takes(time.Second, done))
		s.start()
		s.store.down.Store(true)
		_, _ = s.session.Wait(s.Context())
		s.store.down.Store(false)

		_, err := s.session.Reopen(s.Context(), session.Config{})
		assert.ErrorIs(s, err, session.ErrFaulted)
	})
}
