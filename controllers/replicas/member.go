// Package replicas divides an installation's Sessions and ceilings among its
// replicas. Each holds one Lease, and works out its share from the Leases of all.
//
// The Leases keep replicas from repeating each other's calls. The safety of a
// journal does not rest on them, since the database fences every append.
package replicas

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/runtime/journal"
)

// errOtherStore reports that the installation is running on another store.
var errOtherStore = errors.New("the replicas do not share a store")

// Options say who a replica is.
type Options struct {
	// Namespace holds the installation's Leases, and Name is that of this replica's.
	// No two processes may use a name at once.
	Namespace, Name string
	// LeaseDuration is how long a replica may be silent before it is evicted. The
	// default is 12 seconds.
	LeaseDuration time.Duration
	// PollInterval is how often the Leases are read. The default is a second.
	PollInterval time.Duration
}

// Store is the replica's store.
type Store interface {
	journal.Store
	// ID is empty until the database has been reached.
	ID() string
	// Shared reports whether several replicas may use the store.
	Shared() bool
}

// Host runs the replica's Sessions.
type Host interface {
	// Rebalance takes up the Sessions that were gained, and returns once those that
	// were lost have drained. Ending ctx aborts their calls.
	Rebalance(ctx context.Context) error
	// Dispatch starts whichever queued Sessions the portions have room for.
	Dispatch()
	// Running counts the running Sessions of each namespace.
	Running() map[string]int
}

// Member is one replica's share of the work. It owns nothing until it is Run.
type Member struct {
	client   client.Client
	store    Store
	ceilings Ceilings
	options  Options
	holder   string

	// standing is nil unless the replica has joined.
	standing atomic.Pointer[standing]
	changed  atomic.Pointer[chan struct{}]
	// unready says why the replica has never been fit to serve, or is nil.
	unready atomic.Pointer[error]
}

// standing is what a replica may do at present.
type standing struct {
	*view
	store  storeRef
	tenure *tenure
}

// New returns a Member. The client must not read from a cache.
func New(c client.Client, store Store, ceilings Ceilings, options Options) *Member {
	options.LeaseDuration = cmp.Or(options.LeaseDuration, 12*time.Second)
	options.PollInterval = cmp.Or(options.PollInterval, time.Second)
	m := &Member{client: c, store: store, ceilings: ceilings, options: options, holder: options.Name + "_" + rand.Text()}
	m.changed.Store(new(make(chan struct{})))
	m.unready.Store(new(errors.New("the replica has not joined yet")))
	return m
}

// Run holds the replica's Lease, and rejoins whenever that is lost. Once ctx ends
// it hands the Sessions over and deletes the Lease. It fails if the replica must
// not run at all, as when the others use another store.
func (m *Member) Run(ctx context.Context, host Host) error {
	log := logf.FromContext(ctx).WithName("replicas").WithValues("replica", m.options.Name)
	for ctx.Err() == nil {
		err := newTerm(ctx, m, host, log).serve(ctx.Done())
		if err == nil || isFatal(err) {
			return err
		}
		log.Info("Gave up every Session, and will join again", "cause", err.Error())
	}
	return nil
}

// Owns reports whether an object is this replica's to work on and report on.
// Nothing is, from the instant that the Lease may have expired.
func (m *Member) Owns(namespace string, uid types.UID) bool {
	now := m.proven()
	return now != nil && now.owns(namespace, uid)
}

// Settled reports that every other replica has drained to the present plan.
func (m *Member) Settled() bool {
	now := m.proven()
	return now != nil && now.settled()
}

// Portion returns this replica's part of a namespace's ceiling or, for "", of the
// installation's.
func (m *Member) Portion(ceiling int, namespace string) int {
	if now := m.proven(); now != nil {
		return min(ceiling, now.portion(namespace))
	}
	return 0
}

// Changed returns a channel that is closed when the replica next may own more.
func (m *Member) Changed() <-chan struct{} { return *m.changed.Load() }

// Ready is a readiness check, which keeps a rolling update from replacing replicas
// that work with ones that cannot. Once it has passed, it always does.
func (m *Member) Ready(*http.Request) error {
	if why := m.unready.Load(); why != nil {
		return *why
	}
	return nil
}

func (m *Member) proven() *standing {
	if now := m.standing.Load(); now != nil && now.tenure.doubt() < 0 {
		return now
	}
	return nil
}

func (m *Member) storeRef() storeRef { return storeRef{ID: m.store.ID(), Shared: m.store.Shared()} }
