// Package sessions reconciles Sessions. It hands each spec to the runtime and
// writes a view of the journal back as status. It never waits for a model: the
// runtime wakes it when status is due.
package sessions

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// Reconciler runs the Sessions of this replica. Make one with Setup.
type Reconciler struct {
	client    client.Client
	reader    client.Reader
	statuses  rest.Interface
	events    events.EventRecorder
	store     *sqlstore.Store
	resolver  *resolve.Resolver
	connector *connect.Connector
	options   Options

	queue    priorityqueue.PriorityQueue[request]
	host     *host
	slots    *slots
	trackers *trackers
}

// request names a Session by its UID too, since its journal belongs to that and
// must be removed after the name has gone to another.
type request struct {
	types.NamespacedName
	UID types.UID
}

func requestFor(object client.Object) request {
	return request{client.ObjectKeyFromObject(object), object.GetUID()}
}

func (key request) journalID() identity.SessionID { return identity.SessionID(key.UID) }

// Reconcile brings a Session's run and its status up to date.
func (r *Reconciler) Reconcile(ctx context.Context, key request) (ctrl.Result, error) {
	s := &v1alpha1.Session{}
	switch err := r.client.Get(ctx, key.NamespacedName, s); {
	case apierrors.IsNotFound(err) || err == nil && s.UID != key.UID:
		return ctrl.Result{}, r.remove(ctx, key)
	case err != nil:
		return ctrl.Result{}, err
	case !r.owns(key):
		r.forget(key) // Rebalance drains it.
		return ctrl.Result{}, nil
	case s.Status.Phase.Finished():
		r.forget(key)
		return r.keepFinished(ctx, s)
	}

	t := r.trackers.get(key)
	if t.supersedes(s) {
		return ctrl.Result{}, nil // The watch is about to deliver our own write.
	}
	if err := r.advance(ctx, t, s); err != nil {
		return ctrl.Result{}, err
	}
	return r.publish(ctx, t, s)
}

// advance leaves in the tracker the status to write, and when to look again.
func (r *Reconciler) advance(ctx context.Context, t *tracker, s *v1alpha1.Session) error {
	changed := s.ResourceVersion != t.version
	if t.run != nil && changed {
		r.steer(ctx, t, s)
	}
	if t.run == nil && (t.poked.Swap(false) || changed || t.due()) {
		if err := r.load(ctx, t, s); err != nil {
			t.poked.Store(true)
			return err
		}
	}
	if t.run != nil {
		r.follow(ctx, t, s)
	}
	t.version = s.ResourceVersion
	return nil
}

func (r *Reconciler) forget(key request) {
	r.trackers.forget(key)
	if r.host.get(key.journalID()) == nil { // Else its closing frees the slot.
		r.slots.release(key)
	}
}

// requeueAt returns the result that wakes a Session at a time, if that is set.
func requeueAt(at time.Time, priority int) ctrl.Result {
	if at.IsZero() {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(time.Until(at), time.Millisecond), Priority: &priority}
}
