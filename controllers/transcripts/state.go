package transcripts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/view"
)

func (s *server) serveTranscript(w http.ResponseWriter, r *http.Request, of *v1alpha1.Session) error {
	state, err := s.inspect(r.Context(), of)
	if err != nil {
		return err
	}
	state.Output = ""
	for i := range state.Agents {
		state.Agents[i].Answer = ""
	}
	writeJSON(w, http.StatusOK, transcript.Transcript{
		TypeMeta:   metav1.TypeMeta{APIVersion: transcript.GroupVersion.String(), Kind: transcript.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: of.Namespace, Name: of.Name, UID: of.UID, CreationTimestamp: of.CreationTimestamp},
		Session:    state,
	})
	return nil
}

func (s *server) serveAnswer(w http.ResponseWriter, r *http.Request, of *v1alpha1.Session) error {
	state, err := s.inspect(r.Context(), of)
	if err != nil {
		return err
	}
	answer := state.Output
	if id := identity.AgentID(r.URL.Query().Get("agent")); id != "" {
		i := slices.IndexFunc(state.Agents, func(a view.Agent) bool { return a.ID == id })
		if i < 0 {
			return notFound(of.Name, fmt.Sprintf("Session %q has no agent %.64q; take an id from its transcript", of.Name, id))
		}
		answer = state.Agents[i].Answer
	}
	setContentType(w, "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	// It fails only if the reader has gone.
	_, _ = io.WriteString(w, answer)
	return nil
}

// inspect replays the journal only of a Session that is not loaded here.
func (s *server) inspect(ctx context.Context, of *v1alpha1.Session) (view.Session, error) {
	if loaded, _ := s.host.Loaded(journalID(of)); loaded != nil {
		if state, err := loaded.Status(); err == nil {
			return state, nil
		}
	}
	if err := s.replays.Acquire(ctx, 1); err != nil {
		return view.Session{}, err
	}
	defer s.replays.Release(1)
	state, err := session.Inspect(ctx, s.store, journalID(of))
	if unstarted(of, err) {
		return view.Session{Phase: view.Phase(cmp.Or(of.Status.Phase, v1alpha1.PhasePending))}, nil
	}
	return state, err
}

func journalID(of *v1alpha1.Session) identity.SessionID { return identity.SessionID(of.UID) }

// unstarted tells a journal that is yet to be made from one that is lost.
func unstarted(of *v1alpha1.Session, err error) bool {
	return errors.Is(err, journal.ErrNotFound) && of.Status.Journal.Sequence == 0
}
