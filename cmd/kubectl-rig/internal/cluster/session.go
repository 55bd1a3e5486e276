package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// Session is one Session of a cluster, and never another that takes its name.
type Session struct {
	client *Client
	key    types.NamespacedName
	uid    types.UID
	// seen is the object as it was last read or watched.
	seen atomic.Pointer[v1alpha1.Session]
}

// Open finds a Session that exists.
func (c *Client) Open(ctx context.Context, name string) (*Session, error) {
	object := &v1alpha1.Session{}
	if err := c.retry(ctx, c.Patience, func() error { return c.get(ctx, Sessions, name, object) }); err != nil {
		return nil, err
	}
	return c.session(object), nil
}

func (c *Client) session(object *v1alpha1.Session) *Session {
	s := &Session{client: c, key: types.NamespacedName{Namespace: c.namespace, Name: object.Name}, uid: object.UID}
	s.seen.Store(object)
	return s
}

// Close has nothing to release.
func (*Session) Close() error { return nil }

func (s *Session) read(ctx context.Context) (*v1alpha1.Session, error) {
	object := &v1alpha1.Session{}
	err := s.client.get(ctx, Sessions, s.key.Name, object)
	if apierrors.IsNotFound(err) || err == nil && object.UID != s.uid {
		return nil, run.ErrDeleted
	}
	return object, err
}

// Answer implements run.Session. An answer that status holds whole needs no
// transcript API, nor the right to use it.
func (s *Session) Answer(ctx context.Context, agent identity.AgentID) (string, error) {
	status := s.seen.Load().Status
	if agent == "" && !status.OutputTruncated {
		return status.Output, nil
	}
	transcripts := *s.client.transcripts
	transcripts.Patience, transcripts.OnRetry = s.client.Patience, s.client.outage.begin
	answer, err := transcripts.Answer(ctx, s.key, agent)
	if err != nil && agent == "" && ctx.Err() == nil {
		return status.Output, fmt.Errorf("%w after %d bytes, which is all that status holds: %w", run.ErrCut, len(status.Output), explain(err))
	}
	return answer, explain(err)
}

// Records yields the journal, through restarts.
func (s *Session) Records(ctx context.Context, query transcript.Query) iter.Seq2[event.Record, error] {
	query.UID = s.uid
	transcripts := *s.client.transcripts
	transcripts.OnRetry = s.client.outage.begin
	return func(yield func(event.Record, error) bool) {
		for record, err := range transcripts.Records(ctx, s.key, query) {
			if err == nil {
				s.client.outage.end()
			}
			if !yield(record, explain(err)) {
				return
			}
		}
	}
}

func explain(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; ask for the verb get on transcripts, transcripts/log and transcripts/answer in %s", err, transcript.Group)
	}
	return err
}

func lasting(err error) bool {
	return errors.Is(err, transcript.ErrNotInstalled) || apierrors.IsForbidden(err)
}
