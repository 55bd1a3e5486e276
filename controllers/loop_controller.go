package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// definitionWorkers is the number of Loops, and of Rigs, reconciled at once.
const definitionWorkers = 4

// +kubebuilder:rbac:groups=rigger.dev,resources=loops,verbs=get;list;watch
// +kubebuilder:rbac:groups=rigger.dev,resources=loops/status,verbs=update

// loopReconciler reports whether a Loop is sound in itself, and its revision.
type loopReconciler struct {
	client client.Client
	share  share
}

func setupLoops(mgr ctrl.Manager, share share) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Loop{}).
		WatchesRawSource(share.gains(mgr.GetCache(), &v1alpha1.LoopList{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: definitionWorkers}).
		Complete(&loopReconciler{client: mgr.GetClient(), share: share})
}

func (r *loopReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var loop v1alpha1.Loop
	if err := r.client.Get(ctx, req.NamespacedName, &loop); err != nil || !r.share.owns(&loop) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before, status := loop.Status.DeepCopy(), &loop.Status

	revision, problems := manifest.CheckLoop(loop.Name, loop.Spec)
	status.ObservedGeneration, status.PolicyRevision = loop.Generation, revision
	setConditions(&status.Conditions, loop.Generation, problems)
	return ctrl.Result{}, writeStatus(ctx, r.client, &loop, before, status)
}
