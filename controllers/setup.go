// Package controllers is the Rigger operator: the reconcilers of Loops, Rigs and
// Sessions, and their webhooks.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/admission"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/replicas"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/controllers/telemetry"
	"github.com/rigger-dev/rigger/controllers/transcripts"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// Options configure the operator. Only Store is required.
type Options struct {
	// Store holds the journals. Close it after the manager has stopped.
	Store *sqlstore.Store
	// Connect says how tenants' servers are reached. Its Secrets and Services
	// default to live reads through the manager.
	Connect connect.Options
	// MaxDepth and MaxQuota are the highest limits that a Rig may set. Zero takes
	// manifest.DefaultCeilings.
	MaxDepth, MaxQuota int
	// Sessions holds the ceilings on running Sessions.
	Sessions sessions.Options
	// Replica names this process among those of its installation. Without a name it
	// holds no Lease, and must be the only one.
	Replica replicas.Options
	// Transcripts serves transcripts.rigger.dev from the manager's webhook server,
	// which must have the TLS option transcripts.RequestClientCertificate.
	Transcripts bool
	// Tracer, if set, traces Sessions. Close it after the manager has stopped.
	Tracer *telemetry.Tracer
}

// NewScheme returns a scheme with the built-in kinds and Rigger's.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

// CacheOptions returns the options for the manager's cache.
func CacheOptions() cache.Options {
	return cache.Options{DefaultTransform: cache.TransformStripManagedFields()}
}

// Setup adds the reconcilers and webhooks to a manager that has NewScheme's kinds.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	env, err := opts.environment(mgr)
	if err != nil {
		return err
	}
	share, err := newShare(mgr, &opts)
	if err != nil {
		return err
	}
	if share.member != nil {
		env.Store = share.member.Guard()
	}
	env.Store = telemetry.TimeWrites(env.Store)
	opts.Sessions.Observe = telemetry.Observe(opts.Store, opts.Tracer, opts.Sessions.Observe)
	if err := resolve.IndexRigs(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("index Rigs: %w", err)
	}
	resolver := resolve.New(mgr.GetAPIReader(), env)
	resolver.Sole = !opts.Store.Shared()
	reconciler, err := sessions.Setup(mgr, opts.Store, resolver, env.Connector, opts.Sessions)
	if err != nil {
		return fmt.Errorf("set up the Session reconciler: %w", err)
	}
	if opts.Transcripts {
		if err := transcripts.Setup(mgr, opts.Store, reconciler); err != nil {
			return fmt.Errorf("set up the transcript API: %w", err)
		}
	}
	return errors.Join(
		admission.Setup(mgr, resolver),
		telemetry.CountSessions(mgr, share.owns),
		setupLoops(mgr, share),
		setupRigs(mgr, resolver, share),
		share.join(mgr, reconciler),
	)
}

func (o Options) environment(mgr ctrl.Manager) (manifest.Environment, error) {
	if o.Store == nil {
		return manifest.Environment{}, errors.New("the operator has no store; set Options.Store")
	}
	if o.MaxDepth < 0 || o.MaxQuota < 0 {
		return manifest.Environment{}, errors.New("the ceilings on depth and quota cannot be negative; use 0 for the default")
	}
	if o.Connect.Secrets == nil {
		o.Connect.Secrets = connect.NewClusterSecrets(mgr.GetAPIReader())
	}
	if o.Connect.Services == nil {
		o.Connect.Services = mgr.GetAPIReader()
	}
	connector, err := connect.New(o.Connect)
	defaults := manifest.DefaultCeilings()
	return manifest.Environment{
		Connector: connector,
		Store:     o.Store,
		Ceilings:  manifest.Ceilings{Depth: cmp.Or(o.MaxDepth, defaults.Depth), Quota: cmp.Or(o.MaxQuota, defaults.Quota)},
	}, err
}
