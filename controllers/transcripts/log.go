package transcripts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
)

// errComplete ends a log that has given all that was asked for.
var errComplete = errors.New("the log is complete")

func (s *server) serveLog(w http.ResponseWriter, r *http.Request, of *v1alpha1.Session) error {
	query, err := transcript.ParseQuery(r.URL.Query())
	switch {
	case err != nil:
		return apierrors.NewBadRequest(err.Error())
	case query.UID != "" && query.UID != of.UID:
		return errReplaced(of)
	case s.running.Err() != nil:
		return errStopping
	}
	if err := s.readers.admit(of.Namespace); err != nil {
		return err
	}
	defer s.readers.release(of.Namespace)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.running, cancel)()

	setContentType(w, "application/x-ndjson")
	w.Header().Set(transcript.UIDHeader, string(of.UID))
	out := openStream(ctx, w)
	defer out.close()

	err = (&tail{server: s, session: of, query: query, out: out}).run(ctx)
	if errors.Is(err, errComplete) {
		err = nil
	} else if s.running.Err() != nil {
		err = errStopping
	}
	// Without this last line, the reader knows that the log was cut off.
	if line, err := json.Marshal(statusOf(err)); err == nil {
		_ = out.writeLine(line)
	}
	return nil
}

func errReplaced(of *v1alpha1.Session) error {
	return notFound(of.Name, fmt.Sprintf("Session %q was deleted, and another has its name", of.Name))
}

// tail copies one journal to one reader. It pulls at the reader's pace, and the
// Session keeps nothing for it.
type tail struct {
	*server
	session *v1alpha1.Session
	// query always asks for what is still to come.
	query transcript.Query
	out   *stream
}

// run returns errComplete, or a fault.
func (t *tail) run(ctx context.Context) error {
	id := journalID(t.session)
	for {
		// Status trails the journal, so all of a finished Session is there to read.
		last := !t.query.Follow || t.session.Status.Phase.Finished()
		records := session.Records(ctx, t.store, id, t.query.After)
		var reloaded <-chan struct{}
		if !last {
			var loaded *session.Session
			if loaded, reloaded = t.host.Loaded(id); loaded != nil {
				records = loaded.Follow(ctx, t.query.After)
			}
		}

		switch err := t.copy(records); {
		case err != nil && !unstarted(t.session, err):
			return t.explain(ctx, err)
		case last:
			return errComplete
		}
		select {
		case <-reloaded:
		case <-time.After(t.poll):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := t.refresh(ctx); err != nil {
			return err
		}
	}
}

func (t *tail) copy(records iter.Seq2[event.Record, error]) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		t.query.After = max(t.query.After, record.Sequence)
		if t.query.Agent == "" || t.query.Agent == record.Agent {
			if err := t.send(record); err != nil {
				return err
			}
		}
		if _, ended := record.Event.(event.SessionEnded); ended {
			return errComplete
		}
	}
	return nil
}

func (t *tail) send(record event.Record) error {
	if started, ok := record.Event.(event.SessionStarted); ok {
		started.Source = "" // The pinned manifests may hold literal header values.
		record.Event = started
	}
	line, err := transcript.EncodeLine(record)
	if err != nil {
		return err
	}
	if err := t.out.writeLine(line); err != nil {
		return err
	}
	if record.Sequence > 0 && t.query.Limit > 0 {
		if t.query.Limit--; t.query.Limit == 0 {
			return errComplete
		}
	}
	return nil
}

// refresh catches up with the Session's status, and fails once it is deleted. It
// asks the API server only when the cache lacks the Session.
func (t *tail) refresh(ctx context.Context) error {
	cached := &v1alpha1.Session{}
	if t.client.Get(ctx, client.ObjectKeyFromObject(t.session), cached, client.UnsafeDisableDeepCopy) == nil && cached.UID == t.session.UID {
		t.session = cached
		return nil
	}
	return t.confirm(ctx)
}

func (t *tail) confirm(ctx context.Context) error {
	found, err := t.find(ctx, client.ObjectKeyFromObject(t.session))
	if err != nil {
		return err
	}
	if found.UID != t.session.UID {
		return errReplaced(found)
	}
	t.session = found
	return nil
}

// explain tells a journal that went with its Session from one that is lost.
func (t *tail) explain(ctx context.Context, err error) error {
	if errors.Is(err, journal.ErrNotFound) {
		if deleted := t.confirm(ctx); deleted != nil {
			return deleted
		}
	}
	return err
}
