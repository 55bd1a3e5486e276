package riggertest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/transcripts"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// Option configures the operator.
type Option func(*settings)

type settings struct {
	options controllers.Options
	config  *rest.Config
}

// WithOptions edits the operator's options. They start with a SQLite store that
// lasts as long as the Cluster, and with egress to loopback allowed.
func WithOptions(edit func(*controllers.Options)) Option {
	return func(s *settings) { edit(&s.options) }
}

// WithTransport wraps the operator's connection to the API server, to count its
// requests or to make them fail.
func WithTransport(wrap func(http.RoundTripper) http.RoundTripper) Option {
	return func(s *settings) { s.config.Wrap(wrap) }
}

// operator is one run of the manager.
type operator struct {
	store  *sqlstore.Store
	cancel context.CancelFunc
	// done is closed, with err set, once the manager has stopped.
	done chan struct{}
	err  error
}

// StopOperator stops the operator as SIGTERM does, and waits for it. It affects
// every test that shares the Cluster.
func (c *Cluster) StopOperator(t testing.TB) {
	t.Helper()
	must(t, c.stopOperator(), "stop the operator")
}

// RestartOperator stops the operator if it runs, and starts it on the same store.
// The options are added to the Cluster's for this run alone.
func (c *Cluster) RestartOperator(t testing.TB, options ...Option) {
	t.Helper()
	c.StopOperator(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	c.operator, err = c.startOperator(slices.Concat(c.options, options))
	must(t, err, "start the operator")
}

// Store returns the store of the running operator, or nil while it is stopped.
func (c *Cluster) Store() *sqlstore.Store {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.operator == nil {
		return nil
	}
	return c.operator.store
}

// StorePath returns the SQLite file, which a test may open while the operator is stopped.
func (c *Cluster) StorePath() string { return filepath.Join(c.dir, "journal.db") }

func (c *Cluster) stopOperator() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	running := c.operator
	if running == nil {
		return nil
	}
	c.operator = nil
	return running.stop()
}

func (o *operator) stop() error {
	o.cancel()
	<-o.done
	return o.err
}

func (c *Cluster) startOperator(options []Option) (*operator, error) {
	ctx, cancel := context.WithCancel(context.Background())
	store, err := sqlstore.Open(ctx, c.StorePath())
	if err != nil {
		cancel()
		return nil, err
	}
	s := settings{
		options: controllers.Options{Store: store, Transcripts: true, Connect: connect.Options{AllowEgress: []string{"127.0.0.0/8", "::1"}}},
		config:  rest.CopyConfig(c.Config),
	}
	for _, option := range options {
		option(&s)
	}

	o := &operator{store: s.options.Store, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(o.done)
		defer cancel()
		o.err = errors.Join(c.runManager(ctx, s), store.Close())
	}()
	err = c.awaitWebhooks(ctx)
	if err == nil && s.options.Transcripts {
		err = transcripttest.Await(ctx, c.Config, c.Client)
	}
	if err != nil {
		return nil, errors.Join(o.stop(), err)
	}
	return o, nil
}

func (c *Cluster) runManager(ctx context.Context, s settings) error {
	serving := &c.plane.WebhookInstallOptions
	mgr, err := ctrl.NewManager(s.config, ctrl.Options{
		Scheme:     controllers.NewScheme(),
		Cache:      controllers.CacheOptions(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
			TLSOpts: []func(*tls.Config){transcripts.RequestClientCertificate},
		}),
	})
	if err != nil {
		return err
	}
	if err := controllers.Setup(ctx, mgr, s.options); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// awaitWebhooks returns once the API server refuses an empty Rig on the operator's word.
func (c *Cluster) awaitWebhooks(ctx context.Context) error {
	var answer error
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		answer = c.Client.Create(ctx, &v1alpha1.Rig{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe"}}, client.DryRunAll)
		return apierrors.IsForbidden(answer), nil
	})
	if err != nil {
		return fmt.Errorf("wait for the webhooks: %w", errors.Join(err, answer))
	}
	return nil
}
