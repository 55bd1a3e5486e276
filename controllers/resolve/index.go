package resolve

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

const loopsIndex = "spec.loops"

// IndexRigs prepares a cache for RigsListing.
func IndexRigs(ctx context.Context, cache client.FieldIndexer) error {
	return cache.IndexField(ctx, &v1alpha1.Rig{}, loopsIndex, func(object client.Object) []string {
		if rig, ok := object.(*v1alpha1.Rig); ok {
			return rig.Spec.Loops
		}
		return nil
	})
}

// RigsListing returns the cached Rigs that list a Loop. They must not be changed.
func RigsListing(ctx context.Context, cache client.Reader, loop client.Object) ([]v1alpha1.Rig, error) {
	var rigs v1alpha1.RigList
	err := cache.List(ctx, &rigs, client.InNamespace(loop.GetNamespace()), client.MatchingFields{loopsIndex: loop.GetName()}, client.UnsafeDisableDeepCopy)
	return rigs.Items, err
}
