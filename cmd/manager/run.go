package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/certs"
	"github.com/rigger-dev/rigger/controllers/telemetry"
	"github.com/rigger-dev/rigger/controllers/transcripts"
)

// stopMargin is the time left after the drain for last status writes and for
// closing the servers. The Pod's grace period is longer than the two together.
const stopMargin = 10 * time.Second

// run serves until ctx ends and the Sessions have drained.
func run(ctx context.Context, opts *options) (err error) {
	if opts.controllers.Tracer, err = telemetry.NewTracer(ctx, opts.traces); err != nil {
		return fmt.Errorf("set up --otlp-endpoint and --trace-ratio: %w", err)
	}
	defer closeTracer(opts.controllers.Tracer)

	keeper := certs.NewKeeper(opts.webhook.CertDir)
	mgr, err := newManager(opts, keeper)
	if err != nil {
		return fmt.Errorf("create the manager: %w", err)
	}
	if err := addCertificate(mgr, opts, keeper); err != nil {
		return fmt.Errorf("set up the certificate: %w", err)
	}
	if err := addProbes(mgr, keeper); err != nil {
		return fmt.Errorf("set up the probes: %w", err)
	}

	store, err := openStore(ctx, mgr, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	opts.controllers.Store = store
	if err := controllers.Setup(ctx, mgr, opts.controllers); err != nil {
		return fmt.Errorf("set up the controllers: %w", err)
	}

	slog.Info("Starting", "version", version(), "storeID", store.ID(), "namespaces", opts.namespaces)
	return mgr.Start(ctx)
}

// closeTracer only logs, since a receiver that is down is no failure of the manager.
func closeTracer(tracer *telemetry.Tracer) {
	if err := tracer.Close(); err != nil {
		slog.Warn("Could not send the last spans", "cause", err)
	}
}

func newManager(opts *options, keeper *certs.Keeper) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	serving := opts.webhook
	serving.TLSOpts = []func(*tls.Config){keeper.Configure}
	if opts.controllers.Transcripts {
		serving.TLSOpts = append(serving.TLSOpts, transcripts.RequestClientCertificate)
	}
	managerOpts := ctrl.Options{
		Scheme:                  controllers.NewScheme(),
		Cache:                   cacheOptions(opts.namespaces),
		WebhookServer:           webhook.NewServer(serving),
		Metrics:                 metricsserver.Options{BindAddress: opts.metricsAddress},
		HealthProbeBindAddress:  opts.probeAddress,
		GracefulShutdownTimeout: new(opts.controllers.Sessions.DrainTimeout + stopMargin),
	}
	if opts.pprofPort != 0 {
		managerOpts.PprofBindAddress = fmt.Sprintf("127.0.0.1:%d", opts.pprofPort)
	}
	return ctrl.NewManager(config, managerOpts)
}

func cacheOptions(namespaces []string) cache.Options {
	opts := controllers.CacheOptions()
	if len(namespaces) > 0 {
		opts.DefaultNamespaces = make(map[string]cache.Config, len(namespaces))
		for _, namespace := range namespaces {
			opts.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return opts
}

func addCertificate(mgr ctrl.Manager, opts *options, keeper *certs.Keeper) error {
	if opts.certs.Secret != "" {
		if err := keeper.Issue(mgr, opts.certs); err != nil {
			return err
		}
	}
	return mgr.Add(keeper)
}

// addProbes leaves the store out of both probes: while it is down, webhooks must
// still answer, and a restart would mend nothing.
func addProbes(mgr ctrl.Manager, keeper *certs.Keeper) error {
	return errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("certificate", keeper.Ready),
	)
}
