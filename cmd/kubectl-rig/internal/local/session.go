// Package local runs Sessions in this process. Each has a SQLite file of its own,
// so any number of commands can run at once.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/view"
)

const (
	extension = ".db"
	// framePause lets the commits of a busy Session share one Snapshot.
	framePause = 50 * time.Millisecond
)

// ErrNotFound reports that no local Session has the name.
var ErrNotFound = errors.New("there is no local Session")

// Session is a local Session, which no other process can open meanwhile.
type Session struct {
	id    identity.SessionID
	store *sqlstore.Store
	// namespace is where its Secrets are looked for.
	namespace string

	// live is nil unless it runs.
	live    *session.Session
	changed chan struct{}
}

// Open opens a Session that exists, without running it.
func Open(ctx context.Context, dir, name string) (*Session, error) {
	notFound := fmt.Errorf("%w %q in %s; check the name and --state-dir", ErrNotFound, name, dir)
	if _, err := os.Stat(filepath.Join(dir, name+extension)); errors.Is(err, fs.ErrNotExist) {
		return nil, notFound
	}
	s, err := open(ctx, dir, name)
	if err != nil {
		return nil, err
	}
	info, err := s.store.Stat(ctx, s.id)
	if errors.Is(err, journal.ErrNotFound) {
		err = notFound
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.namespace = info.Name
	return s, nil
}

func open(ctx context.Context, dir, name string) (*Session, error) {
	if !manifest.ValidName(name) {
		return nil, fmt.Errorf("%q cannot be a Session's name; use lower-case letters, digits and dashes", name)
	}
	store, err := sqlstore.Open(ctx, filepath.Join(dir, name+extension))
	if errors.Is(err, sqlstore.ErrInUse) {
		return nil, fmt.Errorf("another command has the local Session %q open; wait for it or stop it", name)
	}
	if err != nil {
		return nil, err
	}
	return &Session{id: identity.SessionID(name), store: store, changed: make(chan struct{}, 1)}, nil
}

// Names lists the Sessions in a folder.
func Names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none to offer.
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok {
			names = append(names, name)
		}
	}
	return names
}

// Close lets calls in flight finish for a moment, and leaves the rest to a Resume.
func (s *Session) Close() error {
	if s.live != nil {
		s.live.Close(context.Background())
	}
	return s.store.Close()
}

// Snapshot returns the Session as of its last commit.
func (s *Session) Snapshot(ctx context.Context) (snapshot tree.Snapshot, err error) {
	snapshot.Name = string(s.id)
	if s.live != nil {
		snapshot.Session, err = s.live.Status()
	} else {
		snapshot.Session, err = session.Inspect(ctx, s.store, s.id)
	}
	return snapshot, err
}

// Watch implements run.Session.
func (s *Session) Watch(ctx context.Context) iter.Seq2[tree.Snapshot, error] {
	return func(yield func(tree.Snapshot, error) bool) {
		for {
			snapshot, err := s.Snapshot(ctx)
			if !yield(snapshot, err) || err != nil || !s.awaitFrame(ctx, snapshot.Phase) {
				return
			}
		}
	}
}

// awaitFrame waits for a change, and reports whether there was one. It also sits
// out the framePause, unless the Session stops running.
func (s *Session) awaitFrame(ctx context.Context, shown view.Phase) bool {
	pause, cancel := context.WithTimeout(ctx, framePause)
	defer cancel()
	select {
	case <-s.changed:
	case <-ctx.Done():
		return false
	}
	if shown == view.AwaitingApproval {
		<-pause.Done() // Other agents may be busy meanwhile.
	} else {
		_, _ = s.live.Wait(pause) // The next Snapshot reports any fault.
	}
	return true
}

// Steer implements run.Session. A Session that does not run records the control,
// and acts on it when it is resumed.
func (s *Session) Steer(ctx context.Context, c control.Control) error {
	if s.live != nil {
		return s.live.Steer(ctx, c)
	}
	build, err := s.pinned(ctx, nil)
	if err != nil {
		return err
	}
	held, err := build.Definition.Restore(ctx, session.Config{ID: s.id, Controls: []control.Control{c}, Admit: func(int64) bool { return false }})
	if err != nil {
		return err
	}
	held.Close(ctx)
	return held.Rejected()
}

// Answer implements run.Session.
func (s *Session) Answer(ctx context.Context, agent identity.AgentID) (string, error) {
	snapshot, err := s.Snapshot(ctx)
	if i := slices.IndexFunc(snapshot.Agents, func(a view.Agent) bool { return a.ID == agent }); i >= 0 {
		return snapshot.Agents[i].Answer, err
	}
	return snapshot.Output, err
}

// Records yields the journal from the query's After, for its Agent.
func (s *Session) Records(ctx context.Context, query transcript.Query) iter.Seq2[event.Record, error] {
	return func(yield func(event.Record, error) bool) {
		for record, err := range session.Records(ctx, s.store, s.id, query.After) {
			if (err != nil || query.Agent == "" || record.Agent == query.Agent) && !yield(record, err) {
				return
			}
		}
	}
}
