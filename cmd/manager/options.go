package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/certs"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/controllers/telemetry"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// options holds what the flags set. Most flags write straight into the options
// of the package that uses them.
type options struct {
	controllers controllers.Options

	store      string
	adoptStore bool

	ownNamespace string
	namespaces   []string
	caBundlePath string

	webhook webhook.Options
	certs   certs.Objects

	probeAddress   string
	metricsAddress string
	pprofPort      uint16
	logLevel       slog.Level
	traces         telemetry.TraceOptions
}

func (o *options) addFlags(fs *pflag.FlagSet) {
	fs.SortFlags = false
	o.addStoreFlags(fs)
	o.addScopeFlags(fs)
	o.addLimitFlags(fs)
	o.addEgressFlags(fs)
	o.addWebhookFlags(fs)
	o.addDiagnosticFlags(fs)
}

func (o *options) addStoreFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.store, "store", "", "SQLite file or postgres:// URL that holds the journals (default $RIGGER_STORE)")
	fs.BoolVar(&o.adoptStore, "adopt-store", false, "Take over a store that belongs to another installation")
}

func (o *options) addScopeFlags(fs *pflag.FlagSet) {
	fs.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	fs.StringVar(&o.ownNamespace, "own-namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), "rigger-system"),
		"Namespace that the operator is installed in; $POD_NAMESPACE sets the default")
	fs.StringSliceVar(&o.namespaces, "namespaces", nil, "Namespaces to serve (default all)")
}

func (o *options) addLimitFlags(fs *pflag.FlagSet) {
	c := &o.controllers
	fs.IntVar(&c.MaxDepth, "max-depth", manifest.DefaultCeilings().Depth, "Greatest delegation depth that a Rig may ask for")
	fs.IntVar(&c.MaxQuota, "max-quota", manifest.DefaultCeilings().Quota, "Greatest quota that a Rig may ask for")

	s, defaults := &c.Sessions, sessions.DefaultOptions()
	fs.IntVar(&s.MaxRunning, "max-running", defaults.MaxRunning, "Most Sessions with calls in flight; the rest are Queued")
	fs.IntVar(&s.MaxRunningPerNamespace, "max-running-per-namespace", defaults.MaxRunningPerNamespace, "Most such Sessions in one namespace")
	fs.Int64Var(&s.MaxJournalBytes, "max-journal-bytes", defaults.MaxJournalBytes, "Size at which a Session's journal is full, and the Session fails")
	fs.DurationVar(&s.DrainTimeout, "drain-timeout", defaults.DrainTimeout, "How long calls in flight may finish after SIGTERM or a suspend")
	fs.DurationVar(&s.SweepGrace, "sweep-grace", defaults.SweepGrace, "How long to keep a journal whose Session was deleted while the operator was down")
}

func (o *options) addEgressFlags(fs *pflag.FlagSet) {
	c := &o.controllers.Connect
	fs.StringSliceVar(&c.AllowEgress, "allow-egress", nil, "Private CIDR, address, host or *.suffix that tenants' URLs may reach; repeatable")
	fs.StringVar(&c.ClusterDomain, "cluster-domain", "cluster.local", "DNS domain of the cluster's Services")
	fs.StringVar(&c.Proxy, "proxy", "", "URL of a forward proxy for tenants' calls (default $RIGGER_PROXY)")
	fs.StringVar(&o.caBundlePath, "ca-bundle", "", "PEM file of further certificate authorities to trust in tenants' calls")
}

func (o *options) addWebhookFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.webhook.Host, "webhook-host", "", "Address that the webhook server listens on (default all)")
	fs.IntVar(&o.webhook.Port, "webhook-port", webhook.DefaultPort, "Port of the webhook server")
	fs.StringVar(&o.webhook.CertDir, "cert-dir", "/etc/rigger/certs", "Directory that holds the webhook server's tls.crt and tls.key")
	fs.StringVar(&o.certs.Secret, "cert-secret", "",
		"Secret, mounted at --cert-dir, to issue and renew the certificate in; unset leaves that to another tool")
	fs.StringVar(&o.certs.Service, "webhook-service", "", "Service to issue the certificate for; goes with --cert-secret")
	fs.StringVar(&o.certs.WebhookConfiguration, "webhook-configuration", "",
		"ValidatingWebhookConfiguration whose caBundle to keep current; goes with --cert-secret")
	fs.BoolVar(&o.controllers.Transcripts, "transcripts", true, "Serve the aggregated API "+transcript.Group+" from the webhook server")
}

func (o *options) addDiagnosticFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz")
	fs.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "Address of /metrics, or 0 for none")
	fs.StringVar(&o.traces.Endpoint, "otlp-endpoint", "", "URL of an OTLP/HTTP receiver to send traces to (default none)")
	fs.Float64Var(&o.traces.Ratio, "trace-ratio", 1, "Share of Sessions to trace, from 0 to 1; goes with --otlp-endpoint")
	fs.Uint16Var(&o.pprofPort, "pprof-port", 0, "Port on 127.0.0.1 for /debug/pprof (default none)")
	fs.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "Least `level` to log: debug, info, warn or error")
}

// complete adds what comes from the environment and from files, and checks the whole.
func (o *options) complete() error {
	// These may hold a password, so they are not flag defaults, which --help prints.
	o.store = cmp.Or(o.store, strings.TrimSpace(os.Getenv("RIGGER_STORE")))
	connect := &o.controllers.Connect
	connect.Proxy = cmp.Or(connect.Proxy, strings.TrimSpace(os.Getenv("RIGGER_PROXY")))
	o.certs.Namespace = o.ownNamespace
	o.controllers.Replica.Namespace = o.ownNamespace
	o.controllers.Replica.Name = cmp.Or(os.Getenv("POD_NAME"), "manager-"+strings.ToLower(rand.Text()))
	if o.controllers.Transcripts {
		o.certs.APIServices = []string{transcript.APIService}
	}

	if o.caBundlePath != "" {
		bundle, err := os.ReadFile(o.caBundlePath)
		if err != nil {
			return fmt.Errorf("read --ca-bundle: %w", err)
		}
		connect.CABundle = bundle
	}
	return o.validate()
}

func (o *options) validate() error {
	var errs []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	require(o.store != "", "set --store or $RIGGER_STORE to a SQLite file or a postgres:// URL")
	require(o.controllers.MaxDepth > 0, "--max-depth must be at least 1")
	require(o.controllers.MaxQuota > 0, "--max-quota must be at least 1")
	s := o.controllers.Sessions
	require(s.MaxRunning > 0, "--max-running must be at least 1")
	require(s.MaxRunningPerNamespace > 0, "--max-running-per-namespace must be at least 1")
	require(s.MaxJournalBytes > 0, "--max-journal-bytes must be positive")
	require(s.DrainTimeout > 0, "--drain-timeout must be positive")
	require(s.SweepGrace > 0, "--sweep-grace must be positive")
	require(len(validation.IsValidPortNum(o.webhook.Port)) == 0, "--webhook-port must be from 1 to 65535")
	for _, namespace := range o.namespaces {
		require(len(validation.IsDNS1123Label(namespace)) == 0, "--namespaces: %q is not the name of a namespace", namespace)
	}
	names := []string{o.certs.Secret, o.certs.Service, o.certs.WebhookConfiguration}
	require(cmp.Or(names...) == "" || !slices.Contains(names, ""),
		"set --cert-secret, --webhook-service and --webhook-configuration together, or none of them")
	return errors.Join(errs...)
}
