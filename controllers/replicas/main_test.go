package replicas

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

const (
	patience = time.Minute
	tick     = 10 * time.Millisecond
	// short is for Leases that must expire or be renewed within a test. The others
	// outlast it, however slow the machine.
	short, long = 3 * time.Second, time.Hour
	sample      = 60
)

var (
	config *rest.Config
	admin  client.Client
)

func TestMain(m *testing.M) {
	logf.SetLogger(logr.Discard())
	if err := runWithControlPlane(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithControlPlane(m *testing.M) (err error) {
	plane := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * patience}
	if config, err = plane.Start(); err != nil {
		return err
	}
	if admin, err = client.New(config, client.Options{}); err == nil && m.Run() != 0 {
		err = errors.New("a test failed")
	}
	return errors.Join(err, plane.Stop())
}

// installation is a namespace for Leases, and a store.
type installation struct {
	t         *testing.T
	namespace string
	store     *sqlstore.Store
}

func newInstallation(t *testing.T) *installation {
	t.Helper()
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "replicas-"}}
	require.NoError(t, admin.Create(t.Context(), namespace))
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return &installation{t, namespace.Name, store}
}

// process is a running Member, with a Host whose drains a test can hold up.
type process struct {
	*Member
	stop   context.CancelFunc
	exited chan struct{}
	err    error

	// cutOff fails its requests to the API server, and requests counts the others.
	cutOff   atomic.Bool
	requests atomic.Int64
	aborts   atomic.Int64
	ref      atomic.Pointer[storeRef]

	mu      sync.Mutex
	running map[string]int
	drained chan struct{}
}

// labelled passes the installation's store off as the one that a process names.
type labelled struct {
	*sqlstore.Store
	p *process
}

func (s labelled) ID() string   { return s.p.ref.Load().ID }
func (s labelled) Shared() bool { return s.p.ref.Load().Shared }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (in *installation) start(name string, store storeRef, lease time.Duration) *process {
	in.t.Helper()
	p := &process{exited: make(chan struct{}), drained: make(chan struct{})}
	close(p.drained)
	p.ref.Store(&store)
	own := rest.CopyConfig(config)
	own.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if p.cutOff.Load() {
				return nil, errors.New("cut off")
			}
			p.requests.Add(1)
			return next.RoundTrip(req)
		})
	})
	c, err := client.New(own, client.Options{})
	require.NoError(in.t, err)
	p.Member = New(c, labelled{in.store, p}, roomy, Options{Namespace: in.namespace, Name: name, LeaseDuration: lease, PollInterval: 100 * time.Millisecond})

	var ctx context.Context
	ctx, p.stop = context.WithCancel(in.t.Context())
	go func() {
		defer close(p.exited)
		p.err = p.Run(ctx, p)
	}()
	in.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) Rebalance(ctx context.Context) error {
	if ctx.Err() != nil {
		p.aborts.Add(1)
	}
	p.mu.Lock()
	drained := p.drained
	p.mu.Unlock()
	select {
	case <-drained:
	case <-ctx.Done():
	}
	return nil
}

func (p *process) Dispatch() {}

func (p *process) Running() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.running)
}

// work runs Sessions in namespace "a", which hold up every drain until finish.
func (p *process) work(t *testing.T, sessions int) (finish func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	drained := make(chan struct{})
	p.running, p.drained = map[string]int{"a": sessions}, drained
	finish = sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running = nil
		close(drained)
	})
	context.AfterFunc(t.Context(), finish)
	return finish
}

// share counts the Sessions of a sample that the process owns.
func (p *process) share() (owned int) {
	for i := range sample {
		if p.Owns("a", uid(i)) {
			owned++
		}
	}
	return owned
}

func (p *process) wait(t *testing.T) error {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		require.FailNow(t, "the replica did not end")
	}
	return p.err
}

// awaitRequests waits until the process has made n more requests.
func (in *installation) awaitRequests(p *process, n int64) {
	in.t.Helper()
	enough := p.requests.Load() + n
	in.await("more requests", func() bool { return p.requests.Load() >= enough })
}

func (in *installation) await(what string, holds func() bool) {
	in.t.Helper()
	require.Eventually(in.t, holds, patience, tick, what)
}

// awaitSplit waits until these processes have settled, each with some Sessions,
// and every Session has exactly one owner among them.
func (in *installation) awaitSplit(processes ...*process) {
	in.t.Helper()
	require.EventuallyWithT(in.t, func(t *assert.CollectT) {
		owners := make([]int, sample)
		for _, p := range processes {
			require.True(t, p.Settled())
			require.Positive(t, p.share())
			for i := range owners {
				if p.Owns("a", uid(i)) {
					owners[i]++
				}
			}
		}
		for _, count := range owners {
			require.Equal(t, 1, count)
		}
	}, patience, tick)
}

func (in *installation) leases() (names []string) {
	in.t.Helper()
	var list coordinationv1.LeaseList
	require.NoError(in.t, admin.List(in.t.Context(), &list, client.InNamespace(in.namespace)))
	for _, lease := range list.Items {
		names = append(names, lease.Name)
	}
	return names
}
