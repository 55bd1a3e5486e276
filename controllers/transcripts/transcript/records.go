package transcript

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

const readBufferBytes = 64 << 10

// Records yields the records that the Query chooses, in order, holding one at a
// time. When the connection breaks it goes on from where it was, with no gap and
// no repeat. An error is the last thing yielded.
//
// Drafts come as they do from [session.Session.Follow]. A call's drafts add up to
// the beginning of its reply, which may be all of it or none.
func (c *Client) Records(ctx context.Context, key types.NamespacedName, query Query) iter.Seq2[event.Record, error] {
	return func(yield func(event.Record, error) bool) {
		r := reader{
			session: key, query: query, yield: yield,
			retries: retrier{client: c, forever: query.Follow},
			drafted: map[identity.AgentID]draftEnd{},
		}
		for {
			err := r.attempt(ctx, c)
			if err == nil {
				return
			}
			if err := r.retries.pause(ctx, err); err != nil {
				yield(event.Record{}, err)
				return
			}
		}
	}
}

// reader is one call of Records. Its query always asks for what is still to come.
type reader struct {
	session types.NamespacedName
	query   Query
	yield   func(event.Record, error) bool
	retries retrier
	// drafted holds how far each agent's latest draft has been yielded.
	drafted map[identity.AgentID]draftEnd
}

type draftEnd struct {
	call   int64
	offset int
}

// attempt reads one response. It returns nil if nothing more is wanted or due.
func (r *reader) attempt(ctx context.Context, c *Client) error {
	response, err := c.open(ctx, r.session, SubresourceLog, r.query.values())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	r.query.UID = types.UID(response.Header.Get(UIDHeader))

	lines := bufio.NewReaderSize(response.Body, readBufferBytes)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return connectionError{fmt.Errorf("the log was cut off: %w", err)}
		}
		if len(line) == 1 {
			continue
		}
		switch record, err := decodeLine(line); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !r.deliver(record):
			return nil
		}
	}
}

// deliver reports whether to go on.
func (r *reader) deliver(record event.Record) bool {
	if draft, ok := record.Event.(session.Draft); ok {
		return r.deliverDraft(draft)
	}
	r.query.After, r.retries.faults = record.Sequence, 0
	last := r.query.Limit == 1
	r.query.Limit = max(r.query.Limit-1, 0)
	return r.yield(record, nil) && !last
}

// deliverDraft drops what was yielded before, since each response gives a draft
// from its beginning.
func (r *reader) deliverDraft(draft session.Draft) bool {
	if end := r.drafted[draft.Agent]; end.call == draft.Call && end.offset > draft.Offset {
		seen := min(end.offset-draft.Offset, len(draft.Text))
		draft.Offset, draft.Text = draft.Offset+seen, draft.Text[seen:]
	}
	if draft.Text == "" {
		return true
	}
	r.drafted[draft.Agent] = draftEnd{draft.Call, draft.Offset + len(draft.Text)}
	return r.yield(event.Record{Agent: draft.Agent, Event: draft}, nil)
}
