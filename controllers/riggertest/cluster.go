// Package riggertest runs Rigs in Go tests: a real API server from envtest,
// Rigger's CRDs, webhooks and reconcilers in process, and a scripted model.
//
//	env := riggertest.Start(t)
//	env.Script(scripted.Says("Looks good."))
//	env.ApplyFiles("../rigs/review")
//	session := env.Run("review", "Review this change.")
//
// KUBEBUILDER_ASSETS must name a folder that holds etcd and kube-apiserver.
package riggertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/config"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
)

// patience bounds each wait, so that a test fails with a reason and does not hang.
const patience = time.Minute

// Cluster is a control plane with the operator running. The tests of a package
// can share one, each with an Env of its own.
type Cluster struct {
	// Config is an administrator's.
	Config *rest.Config
	// Client is an administrator's, uncached, for any namespace.
	Client client.WithWatch

	plane   *envtest.Environment
	dir     string
	options []Option

	mu       sync.Mutex
	operator *operator
}

// Main is the whole of a TestMain whose tests share a Cluster, which it stores in
// shared. It exits the process if the Cluster cannot be started or closed.
func Main(m *testing.M, shared **Cluster, options ...Option) {
	var err error
	if *shared, err = NewCluster(options...); err == nil {
		m.Run()
		err = (*shared).Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// NewCluster starts a Cluster. The caller must Close it.
// The operator's log is discarded unless log.SetLogger was called before.
func NewCluster(options ...Option) (*Cluster, error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("riggertest: KUBEBUILDER_ASSETS is not set; point it at a folder with etcd and kube-apiserver, " +
			"as in: export KUBEBUILDER_ASSETS=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@latest use -p path)")
	}
	log.SetLogger(logr.Discard())
	c := &Cluster{options: options}
	if err := c.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("riggertest: %w", err), c.Close())
	}
	return c, nil
}

func (c *Cluster) start() (err error) {
	if c.dir, err = os.MkdirTemp("", "riggertest-"); err != nil {
		return err
	}
	if c.plane, err = newControlPlane(); err != nil {
		return err
	}
	if err := transcripttest.EnableAggregation(c.plane.ControlPlane.GetAPIServer(), c.dir); err != nil {
		return err
	}
	if c.Config, err = c.plane.Start(); err != nil {
		return fmt.Errorf("start the control plane: %w", err)
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.Client, err = newClient(c.Config); err != nil {
		return err
	}
	if err := errors.Join(c.ageCRDs(), c.registerTranscripts()); err != nil {
		return err
	}
	c.operator, err = c.startOperator(c.options)
	return err
}

func newControlPlane() (*envtest.Environment, error) {
	webhooks := &admissionregistrationv1.ValidatingWebhookConfiguration{}
	if err := yaml.Unmarshal(config.Webhooks, webhooks); err != nil {
		return nil, err
	}
	crds, err := config.CRDs()
	return &envtest.Environment{
		CRDs:                     crds,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * patience,
		ControlPlaneStopTimeout:  patience,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		WebhookInstallOptions: envtest.WebhookInstallOptions{
			ValidatingWebhooks: []*admissionregistrationv1.ValidatingWebhookConfiguration{webhooks},
			MaxTime:            patience,
		},
	}, err
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := controllers.NewScheme()
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// ageCRDs backdates the CRDs, since an API server delays every create by two
// seconds while a CRD is new.
func (c *Cluster) ageCRDs() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, crd := range c.plane.CRDs {
		err = errors.Join(err, retry.RetryOnConflict(retry.DefaultRetry, func() error {
			if err := c.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
				return err
			}
			for i := range crd.Status.Conditions {
				crd.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
			}
			return c.Client.Status().Update(ctx, crd)
		}))
	}
	return err
}

// Close stops the operator and the control plane, and removes their files.
func (c *Cluster) Close() error {
	err := c.stopOperator()
	if c.plane != nil {
		err = errors.Join(err, c.plane.Stop())
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}
