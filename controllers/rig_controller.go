package controllers

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

// settlePerLoop is how long a Rig waits, for each Loop that it lists, after one of
// them changes. The wait grows as the length of a burst does, so applying all of a
// Rig's Loops costs a few reconciles however many there are.
const settlePerLoop = 2 * time.Millisecond

// +kubebuilder:rbac:groups=rigger.dev,resources=rigs,verbs=get;list;watch
// +kubebuilder:rbac:groups=rigger.dev,resources=rigs/status,verbs=update

// rigReconciler reports whether a Rig can run, its revision and its limits.
type rigReconciler struct {
	client   client.Client
	resolver *resolve.Resolver
	share    share
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

func setupRigs(mgr ctrl.Manager, resolver *resolve.Resolver, share share) error {
	r := &rigReconciler{client: mgr.GetClient(), resolver: resolver, share: share}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Rig{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.Rig{}, handler.Funcs{
			// A status write is checked again, but not at once: in a burst, each would cause the next.
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				if rig, ok := e.ObjectNew.(*v1alpha1.Rig); ok {
					enqueueSettled(rig, q)
				}
			},
		}).
		Watches(&v1alpha1.Loop{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { r.loopChanged(ctx, e.Object, q) },
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { r.loopChanged(ctx, e.Object, q) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
				// After a gap in the watch, a Loop that was replaced arrives as an update.
				if e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
					r.loopChanged(ctx, e.ObjectNew, q)
				}
			},
		}).
		WatchesRawSource(share.gains(mgr.GetCache(), &v1alpha1.RigList{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: definitionWorkers}).
		Complete(r)
}

func (r *rigReconciler) loopChanged(ctx context.Context, loop client.Object, q queue) {
	rigs, err := resolve.RigsListing(ctx, r.client, loop)
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the Rigs that list a Loop", "loop", client.ObjectKeyFromObject(loop))
	}
	for i := range rigs {
		enqueueSettled(&rigs[i], q)
	}
}

func enqueueSettled(rig *v1alpha1.Rig, q queue) {
	q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(rig)}, time.Duration(len(rig.Spec.Loops))*settlePerLoop)
}

func (r *rigReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	r.resolver.NoteEdit() // For those that passed no webhook.
	var rig v1alpha1.Rig
	if err := r.client.Get(ctx, req.NamespacedName, &rig); err != nil || !r.share.owns(&rig) {
		if apierrors.IsNotFound(err) {
			r.resolver.Forget(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	loops, err := r.cachedLoops(ctx, &rig)
	if err != nil {
		return ctrl.Result{}, err
	}
	before, status := rig.Status.DeepCopy(), &rig.Status

	build := manifest.NewBundle(&rig, loops).Build(manifest.Environment{Ceilings: r.resolver.Ceilings()})
	status.ObservedGeneration, status.Revision, status.Limits = rig.Generation, build.Revision(), manifest.EffectiveLimits(rig.Spec)
	setConditions(&status.Conditions, rig.Generation, build.Problems)
	return ctrl.Result{}, writeStatus(ctx, r.client, &rig, before, status)
}

// cachedLoops returns the Rig's Loops that exist. They must not be changed.
func (r *rigReconciler) cachedLoops(ctx context.Context, rig *v1alpha1.Rig) (map[string]*v1alpha1.Loop, error) {
	loops := make(map[string]*v1alpha1.Loop, len(rig.Spec.Loops))
	for _, name := range rig.Spec.Loops {
		loop := &v1alpha1.Loop{}
		switch err := r.client.Get(ctx, client.ObjectKey{Namespace: rig.Namespace, Name: name}, loop, client.UnsafeDisableDeepCopy); {
		case err == nil:
			loops[name] = loop
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("read Loop %q: %w", name, err)
		}
	}
	return loops, nil
}
