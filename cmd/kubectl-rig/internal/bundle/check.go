package bundle

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// The kinds of problem that an API server, and no webhook, would report.
const (
	kindUnreadable = "ManifestUnreadable"
	kindSchema     = "ManifestInvalid"
	kindDuplicate  = "ManifestDuplicate"
)

// check takes each kind after those that it refers to, and reports a fault on
// the object that has it and not again on those that depend on it.
func (b *Bundle) check() error {
	schemas, err := loadSchemas()
	if err != nil {
		return fmt.Errorf("load the built-in CRDs: %w", err)
	}
	loops := map[string]map[string]*v1alpha1.Loop{}
	for _, o := range b.objects {
		o.checkForm(schemas)
		if loop, ok := o.Typed.(*v1alpha1.Loop); ok {
			_, problems := manifest.CheckLoop(loop.Name, loop.Spec)
			o.add(problems)
			if loops[o.namespace] == nil {
				loops[o.namespace] = map[string]*v1alpha1.Loop{}
			}
			loops[o.namespace][loop.Name] = cmp.Or(loops[o.namespace][loop.Name], loop)
		}
	}
	for _, o := range b.objects {
		if rig, ok := o.Typed.(*v1alpha1.Rig); ok {
			b.checkRig(o, rig, loops[o.namespace])
		}
	}
	for _, o := range b.objects {
		if session, ok := o.Typed.(*v1alpha1.Session); ok {
			b.checkSession(o, session)
		}
	}
	return nil
}

// checkForm does what an API server does before it calls a webhook.
func (o *object) checkForm(schemas schemas) {
	violations := schemas.check(o.Object)
	// The schema names every value of a wrong type, and the decoder only the first.
	if o.Typed != nil || len(violations) == 0 {
		for _, err := range o.Errors {
			o.fail(kindUnreadable, "", "%v", err)
		}
	}
	if typed, ok := o.Typed.(metav1.ObjectMetaAccessor); ok {
		meta := *typed.GetObjectMeta().(*metav1.ObjectMeta)
		if meta.Namespace = o.namespace; meta.Name == "" && meta.GenerateName != "" {
			meta.Name = meta.GenerateName + "x"
		}
		violations = append(violations, validation.ValidateObjectMeta(&meta, true, validation.NameIsDNSSubdomain, field.NewPath("metadata"))...)
	}
	for _, violation := range violations {
		o.fail(kindSchema, violation.Field, "%s", violation.ErrorBody())
	}
}

// add passes over the fields that the schema has refused already.
func (o *object) add(problems manifest.Problems) {
	refused := map[string]bool{}
	for _, problem := range o.problems {
		refused[problem.Field] = true
	}
	for _, problem := range problems {
		if !refused[problem.Field] {
			o.problems = append(o.problems, problem)
		}
	}
}

func (b *Bundle) checkRig(o *object, rig *v1alpha1.Rig, loops map[string]*v1alpha1.Loop) {
	o.build = manifest.NewBundle(rig, loops).Build(manifest.Environment{Ceilings: b.options.Ceilings})
	written := map[string]bool{}
	for i, name := range rig.Spec.Loops {
		written[field.NewPath("spec", "loops").Index(i).String()] = b.byKey[key{kindLoop, o.namespace, name}] != nil
	}
	o.add(slices.DeleteFunc(slices.Clone(o.build.Problems), func(p manifest.Problem) bool {
		loop := b.byKey[key{kindLoop, o.namespace, p.Loop}]
		return loop != nil && len(loop.problems) > 0 || p.Kind == manifest.KindLoopNotFound && written[p.Field]
	}))
}

func (b *Bundle) checkSession(o *object, session *v1alpha1.Session) {
	switch rig := b.byKey[key{kindRig, o.namespace, session.Spec.Rig}]; {
	case rig == nil:
		o.add(manifest.CheckNewSession(session, nil, b.options.Ceilings))
	case rig.build != nil && rig.build.Definition != nil:
		o.add(manifest.CheckNewSession(session, rig.build, b.options.Ceilings))
	default:
		o.add(manifest.CheckSession(session.Spec, b.options.Ceilings))
	}
}
