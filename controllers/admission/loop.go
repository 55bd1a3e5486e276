package admission

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

// adviceTimeout ends the search for warnings before the API server gives up on
// the webhook for deletions.
const adviceTimeout = 1500 * time.Millisecond

// loopValidator never denies a Loop for a Rig's sake: the Rig's own edit may be
// the next write.
type loopValidator struct {
	access      reviewer
	resolver    *resolve.Resolver
	cache, live client.Reader
}

func (v *loopValidator) ValidateCreate(ctx context.Context, loop *v1alpha1.Loop) (admission.Warnings, error) {
	return v.validate(ctx, v1alpha1.LoopSpec{}, loop, v.adviseOnCreation)
}

func (v *loopValidator) ValidateUpdate(ctx context.Context, old, loop *v1alpha1.Loop) (admission.Warnings, error) {
	if reflect.DeepEqual(graphFields(old.Spec), graphFields(loop.Spec)) {
		return v.validate(ctx, old.Spec, loop, nil)
	}
	return v.validate(ctx, old.Spec, loop, v.adviseOnEdit)
}

func (v *loopValidator) ValidateDelete(ctx context.Context, loop *v1alpha1.Loop) (admission.Warnings, error) {
	defer v.resolver.NoteEdit()
	return verdict(ctx, adviser(v.adviseOnDeletion).ask(ctx, loop))
}

// graphFields keeps what the checks of a Rig read in a Loop.
func graphFields(spec v1alpha1.LoopSpec) v1alpha1.LoopSpec {
	return v1alpha1.LoopSpec{Model: spec.Model, Delegates: spec.Delegates, Modes: spec.Modes, Runtimes: spec.Runtimes, Remote: spec.Remote}
}

func (v *loopValidator) validate(ctx context.Context, old v1alpha1.LoopSpec, loop *v1alpha1.Loop, advice adviser) (admission.Warnings, error) {
	defer v.resolver.NoteEdit()
	_, problems := manifest.CheckLoop(loop.Name, loop.Spec)
	forbidden, err := v.access.checkSecrets(ctx, loopParts(old), loopParts(loop.Spec))
	if err != nil {
		return undecided(err)
	}
	problems = append(problems, forbidden...)
	if len(problems) == 0 && advice != nil {
		problems = advice.ask(ctx, loop)
	}
	return verdict(ctx, problems)
}

// adviser finds what a write to a Loop does to the Rigs that list it.
type adviser func(context.Context, *v1alpha1.Loop) (manifest.Problems, error)

// ask settles for the warnings found in time, since none is worth failing a write.
func (a adviser) ask(ctx context.Context, loop *v1alpha1.Loop) manifest.Problems {
	ctx, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	problems, err := a(ctx, loop)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not check the Rigs that list the Loop")
	}
	return problems
}

// adviseOnCreation looks at the new Loop alone, and at cached Rigs, so that
// creating a large Rig's Loops costs no read for each.
func (v *loopValidator) adviseOnCreation(ctx context.Context, loop *v1alpha1.Loop) (problems manifest.Problems, err error) {
	rigs, err := resolve.RigsListing(ctx, v.cache, loop)
	for i := range rigs {
		build := manifest.NewBundle(&rigs[i], map[string]*v1alpha1.Loop{loop.Name: loop}).Build(manifest.Environment{})
		problems = append(problems, ofRig(rigs[i].Name, build.Problems.Of(manifest.Conflict))...)
	}
	return problems, err
}

func (v *loopValidator) adviseOnEdit(ctx context.Context, loop *v1alpha1.Loop) (problems manifest.Problems, err error) {
	now := time.Now()
	rigs, err := v.storedRigsListing(ctx, loop)
	for i := range rigs {
		before, err := v.resolver.Resolve(ctx, client.ObjectKeyFromObject(&rigs[i]), now)
		if err != nil {
			return problems, err
		}
		if before == nil {
			continue
		}
		after := before.Bundle
		after.Loops = maps.Clone(after.Loops)
		after.Loops[loop.Name] = loop.Spec
		problems = append(problems, ofRig(after.Rig, after.Build(manifest.Environment{}).Problems.Since(before.Problems))...)
	}
	return problems, err
}

func (v *loopValidator) adviseOnDeletion(ctx context.Context, loop *v1alpha1.Loop) (problems manifest.Problems, err error) {
	var rigs []v1alpha1.Rig
	if request(ctx).Name == "" { // A whole collection goes, and a live read for each would drag.
		rigs, err = resolve.RigsListing(ctx, v.cache, loop)
	} else {
		rigs, err = v.storedRigsListing(ctx, loop)
	}
	for _, rig := range rigs {
		problems = append(problems, ofRig(rig.Name, manifest.Problems{{
			Kind:    manifest.KindLoopNotFound,
			Field:   specPath.Child("loops").Index(slices.Index(rig.Spec.Loops, loop.Name)).String(),
			Message: fmt.Sprintf("new Sessions stay Pending without Loop %q; create it again or remove it from the Rig", loop.Name),
		}})...)
	}
	return problems, err
}

func (v *loopValidator) storedRigsListing(ctx context.Context, loop *v1alpha1.Loop) ([]v1alpha1.Rig, error) {
	var rigs v1alpha1.RigList
	err := v.live.List(ctx, &rigs, client.InNamespace(loop.Namespace))
	return slices.DeleteFunc(rigs.Items, func(rig v1alpha1.Rig) bool { return !slices.Contains(rig.Spec.Loops, loop.Name) }), err
}

// ofRig turns a Rig's problems into warnings that name it.
func ofRig(name string, problems manifest.Problems) manifest.Problems {
	for i := range problems {
		p := &problems[i]
		p.Class, p.Field = manifest.Advisory, fmt.Sprintf("Rig %q: %s", name, p.Field)
	}
	return problems
}
