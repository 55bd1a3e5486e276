package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

// obstacle says what keeps a Session from running, and what to do about it.
type obstacle struct{ reason, message string }

func (o *obstacle) queued() bool { return o != nil && o.reason == v1alpha1.ReasonQueued }

// start begins a Session that has no journal, if nothing stands in its way.
func (r *Reconciler) start(ctx context.Context, t *tracker, s *v1alpha1.Session) error {
	r.trackers.unblock(t.key)
	switch {
	case cancelled(s):
		t.report = cancelledReport(s)
		return nil
	case s.Spec.Suspend:
		t.report = &report{phase: v1alpha1.PhaseSuspended}
		return nil
	}
	// The slot comes first, so that a long queue costs no reads.
	if why := r.slots.acquire(t.key, 0); why != nil {
		r.slots.yield(t.key) // Others may have filled the memory since its turn came.
		// Saying so is put off, and so goes behind other namespaces' work.
		t.report, t.wroteAt = pendingReport(*why), time.Now()
		return nil
	}
	build, err := r.definitionFor(ctx, t, s)
	if build == nil {
		return err
	}
	if why := r.checkSecrets(ctx, build); why != nil {
		t.report = pendingReport(*why)
		t.retryLater() // The operator has no right to watch Secrets.
		return nil
	}
	if current, err := r.isCurrent(ctx, t, s); !current {
		return err
	}

	t.wroteAt = time.Now() // A short run needs no write but its last.
	next := &run{build: build, hasSecrets: true}
	config := session.Config{
		Name:   t.key.String(),
		Input:  s.Spec.Input,
		Primer: identity.AgentName(s.Spec.Primer),
		Limits: manifest.SessionLimits(s.Spec.Limits),
	}
	if err := r.open(ctx, t, s, next, config, build.Definition.Start); err != nil {
		r.park(ctx, t, s, err)
	}
	return nil
}

// definitionFor returns the Rig to pin, or nil after reporting why there is none.
func (r *Reconciler) definitionFor(ctx context.Context, t *tracker, s *v1alpha1.Session) (*manifest.Build, error) {
	r.trackers.block(t.key) // Before the read, so that no edit falls between the two.
	build, err := r.resolver.ForSession(ctx, s)
	if err != nil {
		return nil, err
	}
	if why := r.checkAgainst(s.Spec, build); why != nil {
		t.report = pendingReport(*why)
		return nil, nil
	}
	r.trackers.unblock(t.key)
	return build, nil
}

// checkAgainst repeats the webhook's checks, as the Rig may have changed since.
func (r *Reconciler) checkAgainst(spec v1alpha1.SessionSpec, build *manifest.Build) *obstacle {
	if problems := manifest.CheckSession(spec, r.resolver.Ceilings()).Blocking(); len(problems) > 0 {
		return &obstacle{v1alpha1.ReasonInvalidSpec, problems.Summary()}
	}
	switch problems := manifest.CheckSessionAgainst(spec, build).Blocking(); {
	case build == nil:
		return &obstacle{v1alpha1.ReasonRigNotFound, problems.Summary()}
	case build.Definition == nil:
		return &obstacle{v1alpha1.ReasonRigNotReady, problems.Summary()}
	case spec.RigRevision != "" && spec.RigRevision != build.Revision():
		return &obstacle{v1alpha1.ReasonRigRevisionMismatch, fmt.Sprintf(
			"Rig %q has revision %s; apply the Rig and Loops of revision %q, or change spec.rigRevision", spec.Rig, build.Revision(), spec.RigRevision)}
	case len(problems) > 0:
		return &obstacle{v1alpha1.ReasonInvalidSpec, problems.Summary()}
	}
	return nil
}

func (r *Reconciler) checkSecrets(ctx context.Context, build *manifest.Build) *obstacle {
	for _, connection := range build.Connections {
		err := r.connector.Check(ctx, connection)
		if _, missing := errors.AsType[*connect.MissingSecretError](err); missing {
			return &obstacle{v1alpha1.ReasonSecretNotFound, err.Error()}
		}
		if err != nil {
			return &obstacle{v1alpha1.ReasonSecretUnavailable, err.Error()}
		}
	}
	return nil
}

// isCurrent makes sure that a cache which began with an old list does not run a
// Session that has since been cancelled or deleted. If it is behind, the watch
// brings the Session back.
func (r *Reconciler) isCurrent(ctx context.Context, t *tracker, s *v1alpha1.Session) (bool, error) {
	if t.witnessed.Load() {
		return true, nil
	}
	var stored v1alpha1.Session
	if err := r.reader.Get(ctx, t.key.NamespacedName, &stored); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return stored.ResourceVersion == s.ResourceVersion, nil
}
