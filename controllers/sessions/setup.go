package sessions

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

const (
	controllerName = "session"
	// workers wait for commits and status writes, never for a model. The more of
	// them wait at once, the more commits share a sync.
	workers = 32

	normalPriority = 0
	// backgroundPriority is for what nobody waits for, so that a backlog in one
	// namespace does not hold up another's new Session.
	backgroundPriority = handler.LowPriority
)

// +kubebuilder:rbac:groups=rigger.dev,resources=sessions,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=rigger.dev,resources=sessions/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type queue = workqueue.TypedRateLimitingInterface[request]

// Setup adds the Session reconciler to a manager, with its drain and its sweep.
func Setup(mgr ctrl.Manager, store *sqlstore.Store, resolver *resolve.Resolver, connector *connect.Connector, options Options) (*Reconciler, error) {
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	statuses, err := newStatusClient(mgr)
	if err != nil {
		return nil, err
	}
	r := &Reconciler{
		statuses:  statuses,
		client:    mgr.GetClient(),
		reader:    mgr.GetAPIReader(),
		events:    mgr.GetEventRecorder("rigger"),
		store:     store,
		resolver:  resolver,
		connector: connector,
		options:   options,
		host:      newHost(),
		trackers:  newTrackers(),
		queue: priorityqueue.New(controllerName, func(o *priorityqueue.Opts[request]) {
			o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[request](50*time.Millisecond, longestRetry)
		}),
	}
	r.slots = newSlots(options, r.poke)

	log := mgr.GetLogger().WithValues("controller", controllerName)
	definitions := handler.TypedEnqueueRequestsFromMapFunc(r.definitionChanged)
	return r, errors.Join(
		builder.TypedControllerManagedBy[request](mgr).
			Named(controllerName).
			Watches(&v1alpha1.Session{}, r.sessionHandler()).
			Watches(&v1alpha1.Rig{}, definitions).
			Watches(&v1alpha1.Loop{}, definitions).
			WithOptions(controller.TypedOptions[request]{
				MaxConcurrentReconciles: workers,
				// The runtime wakes the reconciler through this queue.
				NewQueue: func(string, workqueue.TypedRateLimiter[request]) queue { return r.queue },
			}).
			WithLogConstructor(func(key *request) logr.Logger {
				if key == nil {
					return log
				}
				return log.WithValues("session", key.String())
			}).
			Complete(r),
		mgr.Add(manager.RunnableFunc(r.host.drainOnStop)),
		mgr.Add(&sweeper{Reconciler: r, log: log}),
	)
}

func (r *Reconciler) sessionHandler() handler.TypedEventHandler[client.Object, request] {
	return handler.TypedFuncs[client.Object, request]{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			key := requestFor(e.Object)
			if !e.IsInInitialList {
				r.trackers.witness(key)
			}
			q.Add(key)
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			// After a gap in the watch, a Session that was replaced arrives as an update.
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
				q.Add(requestFor(e.ObjectOld))
			}
			q.Add(requestFor(e.ObjectNew))
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { q.Add(requestFor(e.Object)) },
	}
}

// definitionChanged wakes the Sessions that wait for a Rig in the same namespace.
func (r *Reconciler) definitionChanged(_ context.Context, definition client.Object) []request {
	return r.trackers.pokeBlocked(definition.GetNamespace())
}

// poke has a Session that is not loaded looked at again.
func (r *Reconciler) poke(key request) {
	r.trackers.poke(key)
	r.enqueue(key, 0, normalPriority)
}

func (r *Reconciler) enqueue(key request, after time.Duration, priority int) {
	r.queue.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: &priority}, key)
}
