package replicas

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	renewalsPerLease = 4
	// patientLeases is for how many lease durations a replica that cannot reach the
	// API server keeps its calls, in the hope that its peers cannot either.
	patientLeases = 5
	// handoverHaste is how many times more often the Leases are read in a handover.
	handoverHaste = 4
	forever       = 100 * 365 * 24 * time.Hour
)

var (
	errCutOff    = errors.New("the API server has been out of reach for too long")
	errConnected = errors.New("it has reached its database")
	errNoStore   = errors.New("other replicas have reached the database and this one has not; check the database and its address")
)

func isFatal(err error) bool { return errors.Is(err, errOtherStore) || errors.Is(err, errNameTaken) }

// term is one unbroken hold on the Lease, from joining until leaving or eviction.
// One goroutine runs it.
type term struct {
	member *Member
	host   Host
	log    logr.Logger
	// ctx ends with the term, and so aborts the calls that are still in flight.
	ctx context.Context
	end context.CancelFunc

	lease  ownLease
	census census
	tenure *tenure
	self   replica
	view   *view
	// admitted reports that a list made after the Lease was written showed no
	// replica on another store. Only then does the replica own anything.
	admitted bool

	// stale reports that the host has yet to hear of a change in what is owned.
	stale bool
	// plans counts the plans so far, to tell which one a drain was for.
	plans    int
	draining sync.WaitGroup
	drains   chan drain
}

// drain is the outcome of one Rebalance.
type drain struct {
	plan int
	err  error
}

func newTerm(ctx context.Context, m *Member, host Host, log logr.Logger) *term {
	ctx, end := context.WithCancel(context.WithoutCancel(ctx))
	return &term{
		member: m, host: host, log: log, ctx: ctx, end: end,
		lease:  ownLease{client: m.client, options: m.options, holder: m.holder},
		census: census{client: m.client, options: m.options, log: log},
		tenure: newTenure(ctx.Done()),
		self:   replica{m.options.Name, notice{Store: m.storeRef(), Ceilings: m.ceilings}},
		view:   &view{},
		drains: make(chan drain),
	}
}

// serve returns nil once the replica has left, and else why the term is over.
func (t *term) serve(stop <-chan struct{}) (err error) {
	defer func() { t.close(err == nil || isFatal(err)) }()
	for !t.self.Leaving || t.admitted && !t.self.Drained {
		joining := !t.lease.held
		if err := t.step(); err != nil {
			return err
		}
		if joining && t.lease.held {
			continue
		}
		select {
		case <-time.After(t.pause()):
		case <-stop:
			t.self.Leaving, stop = true, nil
			t.expectDrain()
		case done := <-t.drains:
			t.finishDrain(done)
		}
	}
	return nil
}

func (t *term) pause() time.Duration {
	if t.view.settled() {
		return t.member.options.PollInterval
	}
	return t.member.options.PollInterval / handoverHaste
}

// step reads the Leases, follows the plan that they give, and only then says so.
func (t *term) step() error {
	if t.self.Store != t.member.storeRef() {
		return errConnected
	}
	ctx, cancel := t.requestContext()
	defer cancel()
	err := t.look(ctx)
	if isFatal(err) || errors.Is(err, errEvicted) {
		return err
	}
	t.adopt()
	if err == nil {
		err = t.publish(ctx)
	}
	if err != nil {
		t.log.Error(err, "Could not renew the Lease")
		if t.admitted && t.tenure.doubt() > patientLeases*t.member.options.LeaseDuration {
			return errCutOff
		}
	}
	// While in doubt nothing is owned, so a Rebalance would drain every Session.
	if t.admitted && t.stale && (t.self.Leaving || t.tenure.doubt() < 0) {
		t.rebalance()
	}
	t.host.Dispatch()
	return nil
}

// requestContext leaves time for another try before the Lease expires.
func (t *term) requestContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(t.ctx), t.member.options.LeaseDuration/3)
}

func (t *term) look(ctx context.Context) error {
	own, err := t.census.take(ctx)
	if err != nil {
		return err
	}
	if err := t.lease.found(own); err != nil || t.admitted || !t.lease.held {
		return err
	}
	t.admitted, err = t.census.admits(t.self.Store)
	return err
}

func (t *term) adopt() {
	next := newView(t.self, t.census.peers(t.self.Store))
	if !next.plan.equal(t.view.plan) {
		t.self.Plan = next.plan
		t.expectDrain()
		t.log.Info("Dividing the work", "members", next.plan.Members)
	}
	t.stale = t.stale || !next.ownsTheSameAs(t.view)
	t.view = next
	if !t.admitted {
		return
	}
	t.member.standing.Store(&standing{next, t.self.Store, t.tenure})
	if t.self.Store.connected() || !slices.ContainsFunc(next.peers, func(peer replica) bool { return peer.Store.connected() }) {
		t.member.unready.Store(nil)
	} else if t.member.unready.Load() != nil {
		t.member.unready.Store(&errNoStore)
	}
}

func (t *term) publish(ctx context.Context) error {
	if !t.lease.due(t.self.notice) {
		return nil
	}
	t.self.Load = t.view.loadOf(t.host.Running())
	if err := t.lease.write(ctx, t.self.notice); err != nil {
		return err
	}
	// The margin is for clocks that run at different rates, and writes under way.
	proven := t.member.options.LeaseDuration * 5 / 6
	if !t.self.Store.Shared {
		proven = forever // No peer can take a Session over.
	}
	if t.tenure.extend(t.lease.renewedAt.Add(proven)) {
		t.stale = true
	}
	return nil
}

// expectDrain disregards the drains that have been begun so far.
func (t *term) expectDrain() { t.plans, t.stale, t.self.Drained = t.plans+1, true, false }

func (t *term) rebalance() {
	t.stale = false
	close(*t.member.changed.Swap(new(make(chan struct{}))))
	plan := t.plans
	t.draining.Go(func() {
		select {
		case t.drains <- drain{plan, t.host.Rebalance(t.ctx)}:
		case <-t.ctx.Done():
		}
	})
}

func (t *term) finishDrain(done drain) {
	if done.err != nil && !t.self.Leaving {
		t.log.Error(done.err, "Could not take up the Sessions")
		t.stale = true
	}
	t.self.Drained = t.self.Drained || done.plan == t.plans
}

// close fences the replica's writes and aborts its calls before it lets go.
func (t *term) close(release bool) {
	t.member.standing.Store(nil)
	t.end()
	if t.admitted {
		_ = t.host.Rebalance(t.ctx) // It can fail only to take up Sessions, and none is owned.
	}
	t.draining.Wait()
	if !release {
		return
	}
	ctx, cancel := t.requestContext()
	defer cancel()
	if err := t.lease.release(ctx); err != nil {
		t.log.Error(err, "Could not release the Lease; it will expire")
	}
}
