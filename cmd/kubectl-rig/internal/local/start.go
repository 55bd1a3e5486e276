package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/bundle"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

// drainTimeout is short, since a person who pressed Ctrl-C waits for it.
const drainTimeout = 3 * time.Second

// Start checks a new Session as a cluster would, and runs it.
func Start(ctx context.Context, dir, name string, spec v1alpha1.SessionSpec, rig bundle.Rig, connector *connect.Connector) (*Session, error) {
	if err := rig.Findings.Err(); err != nil {
		return nil, err
	}
	if problems := slices.Concat(manifest.CheckSession(spec, manifest.Ceilings{}), manifest.CheckSessionAgainst(spec, rig.Build)); len(problems) > 0 {
		return nil, errors.New(problems.Summary())
	}
	if revision := rig.Build.Revision(); spec.RigRevision != "" && spec.RigRevision != revision {
		return nil, fmt.Errorf("the manifests give Rig %q the revision %s; correct them or --rig-revision", spec.Rig, revision)
	}
	if err := checkSecrets(ctx, rig.Build, rig.Namespace, connector); err != nil {
		return nil, err
	}

	s, err := open(ctx, dir, name)
	if err != nil {
		return nil, err
	}
	s.namespace = rig.Namespace
	config := s.config(spec)
	config.Name, config.Input, config.Primer, config.Limits = s.namespace, spec.Input, identity.AgentName(spec.Primer), manifest.SessionLimits(spec.Limits)
	if s.live, err = rig.Build.Bundle.Build(s.environment(connector)).Definition.Start(ctx, config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Resume carries on under the definitions that the Session pinned. One that has
// finished stays so, and needs no keys.
func (s *Session) Resume(ctx context.Context, spec v1alpha1.SessionSpec, connector *connect.Connector) error {
	build, err := s.pinned(ctx, connector)
	if err != nil {
		return err
	}
	input, err := s.input(ctx)
	if err != nil {
		return err
	}
	if err := run.Mismatch(string(s.id), build.Bundle.Rig, input, spec.Rig, spec.Input); err != nil {
		return err
	}
	if snapshot, err := s.Snapshot(ctx); err != nil || snapshot.Phase.Finished() {
		return err
	}
	if err := checkSecrets(ctx, build, s.namespace, connector); err != nil {
		return err
	}
	s.live, err = build.Definition.Restore(ctx, s.config(spec))
	return err
}

func (s *Session) config(spec v1alpha1.SessionSpec) session.Config {
	// Nobody else could resume a Session that this process holds.
	controls := []control.Control{control.Suspend(false)}
	if spec.Interactive {
		controls = append(controls, control.Interactive(true))
	}
	if deadline := manifest.SessionDeadline(spec); deadline != 0 {
		controls = append(controls, deadline)
	}
	return session.Config{ID: s.id, Controls: controls, DrainTimeout: drainTimeout, Observer: func(session.Update) {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}}
}

func (s *Session) environment(connector *connect.Connector) manifest.Environment {
	return manifest.Environment{Namespace: s.namespace, Connector: connector, Store: s.store}
}

func (s *Session) pinned(ctx context.Context, connector *connect.Connector) (*manifest.Build, error) {
	origin, err := session.ReadOrigin(ctx, s.store, s.id)
	if err != nil {
		return nil, err
	}
	pinned, err := manifest.ParseBundle(origin.Source)
	if err != nil {
		return nil, err
	}
	build := pinned.Build(s.environment(connector))
	if build.Definition == nil {
		return nil, fmt.Errorf("this release cannot run the pinned definitions, so use the one that started the Session: %s", build.Problems.Summary())
	}
	return build, nil
}

// input returns what the Session was started with: the only input with no id
// that comes before its first turn.
func (s *Session) input(ctx context.Context) (string, error) {
	for record, err := range session.Records(ctx, s.store, s.id, 0) {
		queued, ok := record.Event.(event.InputQueued)
		if ok && queued.MessageID != "" {
			break
		}
		if ok || err != nil {
			return queued.Text, err
		}
	}
	return "", nil
}

func checkSecrets(ctx context.Context, build *manifest.Build, namespace string, connector *connect.Connector) error {
	for _, connection := range build.Connections {
		connection.Namespace = namespace
		if err := connector.Check(ctx, connection); err != nil {
			return err
		}
	}
	return nil
}
