package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// setConditions reports the problems of a Loop or Rig. Only a fault of its own
// spec is Stalled: GitOps tools give up on that, and any other fault may be
// mended by the next object that they apply.
func setConditions(conditions *[]metav1.Condition, generation int64, problems manifest.Problems) {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: generation, Message: problems.Blocking().Summary()}
	var abnormal string
	switch {
	case len(problems.Of(manifest.Invalid)) > 0:
		ready.Reason, abnormal = v1alpha1.ReasonInvalidSpec, v1alpha1.ConditionStalled
	case len(problems.Of(manifest.Conflict)) > 0:
		ready.Reason, abnormal = v1alpha1.ReasonInvalidGraph, v1alpha1.ConditionReconciling
	case len(problems.Of(manifest.Missing)) > 0:
		ready.Reason, abnormal = v1alpha1.ReasonLoopNotFound, v1alpha1.ConditionReconciling
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, v1alpha1.ReasonValid, "The definition is valid"
		if len(problems) > 0 {
			ready.Message += ", but note " + problems.Summary()
		}
	}
	meta.SetStatusCondition(conditions, ready)

	for _, kind := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if kind == abnormal {
			condition := ready
			condition.Type, condition.Status = kind, metav1.ConditionTrue
			meta.SetStatusCondition(conditions, condition)
		} else {
			meta.RemoveStatusCondition(conditions, kind)
		}
	}
}

// writeStatus writes an object's status if it changed. A conflict needs no retry,
// since the watch is about to deliver the newer object.
func writeStatus[S any](ctx context.Context, c client.Client, object client.Object, before, after S) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if err := c.Status().Update(ctx, object); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}
