package admission

import (
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

type rigValidator struct {
	access   reviewer
	resolver *resolve.Resolver
}

func (v *rigValidator) ValidateCreate(ctx context.Context, rig *v1alpha1.Rig) (admission.Warnings, error) {
	return v.ValidateUpdate(ctx, &v1alpha1.Rig{}, rig)
}

func (v *rigValidator) ValidateUpdate(ctx context.Context, old, rig *v1alpha1.Rig) (admission.Warnings, error) {
	defer v.resolver.NoteEdit()
	problems, err := v.check(ctx, old.Spec, rig)
	if err != nil {
		return undecided(err)
	}
	forbidden, err := v.access.checkSecrets(ctx, rigParts(old.Spec), rigParts(rig.Spec))
	if err != nil {
		return undecided(err)
	}
	return verdict(ctx, slices.Concat(problems, forbidden))
}

func (*rigValidator) ValidateDelete(context.Context, *v1alpha1.Rig) (admission.Warnings, error) {
	return nil, nil
}

// check holds a Rig against its Loops only where the edit bears on them, so the
// limits of a broken Rig can still be lowered.
func (v *rigValidator) check(ctx context.Context, old v1alpha1.RigSpec, rig *v1alpha1.Rig) (manifest.Problems, error) {
	spec := rig.Spec
	sameGraph := slices.Equal(old.Loops, spec.Loops) && slices.Equal(old.Primers, spec.Primers) && reflect.DeepEqual(old.Model, spec.Model)
	if sameGraph && old.Limits.Depth == spec.Limits.Depth {
		alone := manifest.NewBundle(rig, nil).Build(manifest.Environment{Ceilings: v.resolver.Ceilings()})
		return alone.Problems.Of(manifest.Invalid), nil
	}
	build, err := v.resolver.Check(ctx, rig)
	switch {
	case err != nil:
		return nil, err
	case sameGraph:
		return build.Problems.Of(manifest.Invalid, manifest.Advisory), nil
	default:
		return build.Problems, nil
	}
}
