// Package bundle reads manifests from files and checks them without a cluster,
// by the CRDs' schemas and the webhooks' own rules.
package bundle

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

const (
	kindLoop    = "Loop"
	kindRig     = "Rig"
	kindSession = "Session"
	kindSecret  = "Secret"
)

// Options say what to read and how to judge it.
type Options struct {
	// Paths are files, folders, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Namespace is that of the objects which name none. Rig looks nowhere else if it is set.
	Namespace string
	Ceilings  manifest.Ceilings
}

// Bundle is a set of manifests that have been checked.
type Bundle struct {
	options Options
	// objects holds Rigger's kinds and the documents that could not be parsed, in order.
	objects []*object
	byKey   map[key]*object
	secrets map[key]source.Document
}

type key struct{ kind, namespace, name string }

type object struct {
	source.Document
	key
	problems manifest.Problems
	// build is set for a Rig that could be decoded.
	build *manifest.Build
}

// Load reads and checks manifests. Its error is for a path that cannot be read;
// what is wrong with the manifests is in the Report.
func Load(options Options) (*Bundle, error) {
	documents, err := source.Load(options.Stdin, options.Paths...)
	if err != nil {
		return nil, err
	}
	b := &Bundle{options: options, byKey: map[key]*object{}, secrets: map[key]source.Document{}}
	for _, document := range documents {
		b.add(document)
	}
	return b, b.check()
}

func (b *Bundle) add(document source.Document) {
	o := &object{Document: document}
	if written := document.Object; written != nil {
		o.key = key{written.GetKind(), cmp.Or(written.GetNamespace(), b.namespace()), written.GetName()}
		if o.kind == kindSecret && written.GetAPIVersion() == "v1" {
			b.secrets[o.key] = document
		}
	}
	if document.Typed == nil && len(document.Errors) == 0 {
		return
	}
	b.objects = append(b.objects, o)
	if first := b.byKey[o.key]; first != nil {
		o.fail(kindDuplicate, "metadata.name", "it is also defined at %s:%d; keep one, or if this is a patch, pipe in the output of kustomize build", first.File, first.Line)
	} else if o.name != "" {
		b.byKey[o.key] = o
	}
}

func (b *Bundle) namespace() string { return cmp.Or(b.options.Namespace, metav1.NamespaceDefault) }

func (o *object) fail(kind, field, format string, args ...any) {
	o.problems = append(o.problems, manifest.Problem{Class: manifest.Invalid, Kind: kind, Field: field, Message: fmt.Sprintf(format, args...)})
}

// Rig is one Rig of a Bundle, with its Loops.
type Rig struct {
	Namespace string
	// Build is nil if the Rig could not be decoded.
	Build *manifest.Build
	// Findings are those about the Rig, its Loops, and documents that may hide either.
	Findings Findings
}

// Rig finds a Rig by name.
func (b *Bundle) Rig(name string) (Rig, error) {
	var found []*object
	others := map[string]bool{}
	for _, o := range b.objects {
		if o.kind != kindRig || b.options.Namespace != "" && o.namespace != b.options.Namespace {
			continue
		}
		if others[o.name] = true; o.name == name {
			found = append(found, o)
		}
	}
	if len(found) == 0 {
		if err := b.findings(func(o *object) bool { return o.Typed == nil }).Err(); err != nil {
			return Rig{}, err
		}
		return Rig{}, fmt.Errorf("the manifests have no Rig %q; name one of %q, or add its file with -f", name, slices.Sorted(maps.Keys(others)))
	}
	rig := found[0]
	if other := found[len(found)-1]; other.namespace != rig.namespace {
		return Rig{}, fmt.Errorf("there is a Rig %q in namespace %q and one in %q; choose with --namespace", name, rig.namespace, other.namespace)
	}
	members := map[key]bool{rig.key: true}
	if typed, ok := rig.Typed.(*v1alpha1.Rig); ok {
		for _, loop := range typed.Spec.Loops {
			members[key{kindLoop, rig.namespace, loop}] = true
		}
	}
	findings := b.findings(func(o *object) bool { return members[o.key] || o.Object == nil })
	return Rig{Namespace: rig.namespace, Build: rig.build, Findings: findings}, nil
}
