package session

import (
	"context"
	"iter"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// Draft is a piece of a reply that a model is still writing. It is not
// journaled: the call's ModelReplied brings the whole text, and if the attempt
// fails, the pieces are void.
type Draft struct {
	Agent identity.AgentID `json:"agent"`
	// Call is the sequence of the call's ModelCalled.
	Call int64 `json:"call"`
	// Offset is the number of the reply's bytes that come before Text.
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// Follow yields the records whose sequence is above after, and then each new one,
// until the Session has closed. Between them it yields text as models write it,
// as records of sequence 0 whose Event is a Draft.
//
// It reads from the journal, so a slow reader misses no record and never slows
// the session.
func (s *Session) Follow(ctx context.Context, after int64) iter.Seq2[event.Record, error] {
	return func(yield func(event.Record, error) bool) {
		f := follower{session: s, after: after, yield: yield}
		for {
			committed, closed := s.feed.commits.wait(), s.closed()
			if !f.catchUp(ctx) || closed || !f.draftUntil(ctx, committed) {
				return
			}
		}
	}
}

// follower's methods report whether to go on.
type follower struct {
	session *Session
	after   int64
	// shown holds how much of each draft has been yielded.
	shown map[int64]int
	yield func(event.Record, error) bool
}

func (f *follower) catchUp(ctx context.Context) bool {
	for record, err := range Records(ctx, f.session.log.store, f.session.ID(), f.after) {
		if !f.yield(record, err) || err != nil {
			return false
		}
		f.after = record.Sequence
	}
	return true
}

func (f *follower) draftUntil(ctx context.Context, committed <-chan struct{}) bool {
	for {
		typed := f.session.feed.typing.wait()
		if !f.showDrafts() {
			return false
		}
		select {
		case <-typed:
		case <-committed:
			return true
		case <-f.session.done:
			return true
		case <-ctx.Done():
			f.yield(event.Record{}, ctx.Err())
			return false
		}
	}
}

func (f *follower) showDrafts() bool {
	shown := map[int64]int{}
	for _, d := range f.session.feed.snapshot() {
		if d.Call > f.after {
			continue // Its ModelCalled comes first.
		}
		shown[d.Call], d.Offset = len(d.Text), f.shown[d.Call]
		if d.Text = d.Text[d.Offset:]; d.Text != "" && !f.yield(event.Record{Agent: d.Agent, Event: d}, nil) {
			return false
		}
	}
	f.shown = shown
	return true
}
