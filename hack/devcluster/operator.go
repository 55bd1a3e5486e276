package devcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 20 * time.Millisecond
)

// Options says how to run the managers.
type Options struct {
	// Dir receives manager-N.pid, manager-N.log and the SQLite store, journal.db.
	Dir string
	// Replicas is the number of managers. The default is 1.
	Replicas int
	// Store, if set, replaces the store that the Deployment names.
	Store string
	// Args and Env are added to the Deployment's. Loopback egress is always allowed.
	Args, Env []string
	// Namespace and Release say where Rigger is installed. The defaults are those
	// of config/default: rigger-system and rigger.
	Namespace, Release string
}

// Operator runs an installed Deployment as processes.
type Operator struct {
	plane      *ControlPlane
	opts       Options
	balancer   *balancer
	kubeconfig string
	// stopMounts ends the goroutines that keep Secret volumes current.
	stopMounts func()

	mu       sync.Mutex
	managers []*Manager
}

// RunOperator runs the Rigger that is installed in plane, and returns once it is
// ready. The context bounds only the start.
func RunOperator(ctx context.Context, plane *ControlPlane, opts Options) (*Operator, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	opts.Namespace, opts.Release = cmp.Or(opts.Namespace, "rigger-system"), cmp.Or(opts.Release, "rigger")
	var err error
	if opts.Dir, err = makeDir(opts.Dir); err != nil {
		return nil, err
	}
	o := &Operator{plane: plane, opts: opts, stopMounts: func() {}}
	if o.balancer, err = newBalancer(o.Managers); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{o.awaitKinds, o.route, o.issueToken, o.mountSecrets} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, o.Stop())
		}
	}
	if err := o.Scale(ctx, cmp.Or(opts.Replicas, 1)); err != nil {
		return nil, errors.Join(err, o.Stop())
	}
	return o, nil
}

// Managers returns the replicas in order, running or not.
func (o *Operator) Managers() []*Manager {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.managers)
}

// Scale starts further managers, or drains and removes the last ones. Unless n is
// 0, it returns once the webhooks and the transcript API answer.
func (o *Operator) Scale(ctx context.Context, n int) error {
	var changes errgroup.Group
	o.mu.Lock()
	for len(o.managers) < n {
		m := &Manager{Name: fmt.Sprintf("manager-%d", len(o.managers)), operator: o}
		o.managers = append(o.managers, m)
		changes.Go(func() error { return m.Start(ctx) })
	}
	for _, m := range o.managers[n:] {
		changes.Go(m.Stop)
	}
	o.managers = o.managers[:n]
	o.mu.Unlock()

	if err := changes.Wait(); err != nil || n == 0 {
		return err
	}
	if err := o.AwaitWebhooks(ctx); err != nil {
		return err
	}
	return o.AwaitTranscripts(ctx)
}

// Stop drains and ends every manager.
func (o *Operator) Stop() error {
	err := o.Scale(context.Background(), 0)
	o.stopMounts()
	return errors.Join(err, o.balancer.close())
}

// AwaitWebhooks waits until the API server can call a webhook. The namespace
// "default" must be among those served.
func (o *Operator) AwaitWebhooks(ctx context.Context) error {
	return await(ctx, "the webhooks", func(ctx context.Context) error {
		probe := &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "probe-"}}
		// A denial is an answer too.
		if err := o.plane.Client.Create(ctx, probe, client.DryRunAll); !apierrors.IsForbidden(err) {
			return err
		}
		return nil
	})
}

func (o *Operator) awaitKinds(ctx context.Context) error {
	return await(ctx, "the CRDs", func(ctx context.Context) error {
		c, one := o.plane.Client, client.Limit(1)
		return errors.Join(
			c.List(ctx, &v1alpha1.LoopList{}, one),
			c.List(ctx, &v1alpha1.RigList{}, one),
			c.List(ctx, &v1alpha1.SessionList{}, one),
		)
	})
}

// key names one of the installation's namespaced objects.
func (o *Operator) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: o.opts.Namespace, Name: o.opts.Release + "-" + name}
}

// await repeats try until it succeeds, or reports its last failure.
func await(ctx context.Context, what string, try func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		err := try(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s: %w", what, errors.Join(err, last))
	}
	return nil
}
