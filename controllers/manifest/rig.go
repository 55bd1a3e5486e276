package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/rig"
)

var loopsPath = specPath.Child("loops")

// Build is a Bundle that has been checked and translated. It is read-only, and
// any number of Sessions can share it.
type Build struct {
	Bundle Bundle
	// Problems holds every finding about the Rig and its Loops.
	Problems Problems
	// Definition is nil if any problem is blocking. It pins the Bundle in each
	// journal, as the source that ParseBundle reads.
	Definition *rig.Definition
	// Connections lists, once each, the servers that the rig may call.
	Connections []connect.Connection
}

// Revision returns the rig's revision, or "" if it cannot run.
func (b *Build) Revision() string {
	if b.Definition == nil {
		return ""
	}
	return b.Definition.Revision()
}

// Build checks and translates the Bundle, in linear time.
func (b Bundle) Build(env Environment) *Build {
	t := newAssembly(env).translator()
	shared := t.model(specPath.Child("model"), b.Spec.Model, model{})
	if len(t.problems) > 0 {
		shared = anyModel
	}
	classifier := t.classifier(b.Spec.Hustles.Classifier, shared)

	graph := graphOf(b.Spec)
	t.defineLoops(graph.Loops, b.Loops, shared)
	t.problems = slices.Concat(t.problems, graphProblems(graph), env.Ceilings.check(EffectiveLimits(b.Spec)), tooDeep(graph))

	build := &Build{Bundle: b, Connections: t.connections}
	if len(t.problems.Blocking()) == 0 {
		build.Definition = t.define(graph, classifier, encode(b))
	}
	build.Problems = t.problems
	return build
}

// graphOf returns a Rig's shape, with no Loop defined yet.
func graphOf(spec v1alpha1.RigSpec) rig.Graph {
	lanes := spec.Hustles.Limits
	graph := rig.Graph{
		Primers:      agentNames(spec.Primers),
		ActivePrimer: identity.AgentName(spec.ActivePrimer),
		Hustles: rig.HustleLimits{
			BlockingConcurrent:   int(lanes.BlockingConcurrent),
			BlockingQueued:       int(lanes.BlockingQueued),
			BackgroundConcurrent: int(lanes.BackgroundConcurrent),
			BackgroundQueued:     int(lanes.BackgroundQueued),
		},
	}
	graph.Limits, graph.Budget = runtimeLimits(spec.Limits)
	for _, name := range spec.Loops {
		graph.Loops = append(graph.Loops, rig.Node{Name: identity.AgentName(name)})
	}
	return graph
}

func (t *translator) classifier(spec *v1alpha1.Classifier, shared model) *hustle.Classifier {
	if spec == nil {
		return nil
	}
	path := specPath.Child("hustles", "classifier", "model")
	binding := t.bind(path, "classifier", t.model(path, spec.Model, shared))
	if err := binding.Validate(); err != nil {
		t.invalid(string(rig.DefinitionInvalidClassifier), path, "%v", err)
	}
	return &hustle.Classifier{Instructions: spec.Instructions, Inference: binding}
}

// defineLoops fills in the nodes whose Loops exist and are sound.
func (t *translator) defineLoops(nodes []rig.Node, specs map[string]v1alpha1.LoopSpec, shared model) {
	first := make(map[string]int, len(nodes))
	for i, node := range nodes {
		name := string(node.Name)
		if j, repeated := first[name]; repeated {
			nodes[i] = nodes[j]
			continue
		}
		first[name] = i
		switch spec, exists := specs[name]; {
		case exists:
			member := t.translator()
			nodes[i].Definition = member.loop(name, spec, shared)
			for _, problem := range member.problems {
				problem.Class, problem.Loop = Conflict, name
				t.problems = append(t.problems, problem)
			}
		case ValidName(name):
			t.problems.add(Missing, KindLoopNotFound, loopsPath.Index(i), "Loop %q does not exist; create it or remove it from the Rig", name)
		case !blank(name):
			t.invalid(kindInvalidName, loopsPath.Index(i), "%q cannot be a Loop's name; name a Loop in this namespace", name)
		}
	}
}

func (t *translator) define(graph rig.Graph, classifier *hustle.Classifier, source string) *rig.Definition {
	options := []rig.Option{
		rig.WithPrimers(graph.Primers...),
		rig.WithActivePrimer(graph.ActivePrimer),
		rig.WithDelegationLimits(graph.Limits),
		rig.WithBudget(graph.Budget),
		rig.WithHustleLimits(graph.Hustles),
		rig.WithFingerprint(t.fingerprint()),
		rig.WithSource(source),
		rig.WithSessionStore(t.Store),
	}
	for _, node := range graph.Loops {
		options = append(options, rig.WithLoops(*node.Definition))
	}
	if classifier != nil {
		options = append(options, rig.WithClassifier(*classifier))
	}
	definition, err := rig.Define(options...)
	if err != nil {
		t.invalid(kindInvalidDefinition, specPath, "%v", err)
	}
	return definition
}

func graphProblems(graph rig.Graph) (problems Problems) {
	for _, e := range rig.Check(graph) {
		class, path := locate(e)
		problems.add(class, string(e.Kind), path, "%s", e.Message)
	}
	return problems
}

// locate says whether a graph's problem is the Rig's alone, and in which field.
func locate(e *rig.DefinitionError) (Class, *field.Path) {
	switch e.Kind {
	case rig.DefinitionBlankLoop, rig.DefinitionDuplicateLoop:
		return Invalid, loopsPath.Index(e.Index)
	case rig.DefinitionMissingModel, rig.DefinitionUnknownDelegate, rig.DefinitionForeignRuntime, rig.DefinitionUnreachableLoop:
		return Conflict, loopsPath.Index(e.Index)
	case rig.DefinitionMissingPrimer:
		return Invalid, specPath.Child("primers")
	case rig.DefinitionUnknownPrimer, rig.DefinitionDuplicatePrimer:
		return Invalid, specPath.Child("primers").Index(e.Index)
	case rig.DefinitionInvalidActivePrimer:
		return Invalid, specPath.Child("activePrimer")
	case rig.DefinitionInvalidDelegationLimits, rig.DefinitionInvalidBudget:
		return Invalid, limitsPath.Child(e.Name)
	case rig.DefinitionInvalidHustleLimits:
		return Invalid, specPath.Child("hustles", "limits", e.Name)
	default:
		return Invalid, specPath
	}
}

func tooDeep(graph rig.Graph) (problems Problems) {
	depth, levels := graph.Limits.WithDefaults().Depth, graph.Levels()
	for i, node := range graph.Loops {
		if level := levels[node.Name]; depth > 0 && level >= depth {
			problems.add(Advisory, kindLoopTooDeep, loopsPath.Index(i),
				"Loop %q lies at level %d, so depth %d never lets it start; raise spec.limits.depth to %d or delegate to it from higher up",
				node.Name, level, depth, level+1)
		}
	}
	return problems
}
