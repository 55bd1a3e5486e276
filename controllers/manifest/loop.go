package manifest

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// CheckLoop returns a Loop's policy revision, or else all that is wrong with it
// in itself. The revision leaves out what the Loop would inherit from a Rig.
func CheckLoop(name string, spec v1alpha1.LoopSpec) (revision string, problems Problems) {
	t := newAssembly(Environment{}).translator()
	if definition := t.loop(name, spec, anyModel); definition != nil {
		return definition.PolicyRevision(), nil
	}
	return "", t.problems
}

// loop defines a Loop for a Rig with the given model. It is nil after any problem.
func (t *translator) loop(name string, spec v1alpha1.LoopSpec, rigModel model) *loop.Definition {
	own := t.model(specPath.Child("model"), spec.Model, rigModel)
	options := []loop.Option{
		loop.WithName(identity.AgentName(name)),
		loop.WithDescription(spec.Description),
		loop.WithInstructions(spec.Instructions),
		loop.WithDelegates(agentNames(spec.Delegates)...),
		loop.WithModes(t.modes(spec.Modes, own)...),
		loop.WithRuntimes(t.runtimes(spec.Runtimes, rigModel, own)...),
		loop.WithTools(t.toolSets(spec.MCPServers)...),
		loop.WithOutputSchema(t.object(string(loop.DefinitionInvalidOutputSchema), specPath.Child("outputSchema"), spec.OutputSchema)),
		loop.WithLimits(loop.Limits{
			Steps:             int(spec.Limits.Steps),
			ParallelToolCalls: int(spec.Limits.ParallelToolCalls),
			ToolResultBytes:   int(spec.Limits.ToolResultBytes),
		}),
	}
	if spec.Delegation.Style == v1alpha1.DelegationManaged {
		options = append(options, loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged}))
	}
	// A remote Loop inherits no model, and the runtime refuses one of its own.
	if own.named() && (spec.Remote == nil || spec.Model != nil) {
		binding := t.bind(specPath.Child("model"), "model", own)
		options = append(options, loop.WithInference(binding.Client, binding.Model))
	}
	if spec.Remote != nil {
		options = append(options, loop.WithRemote(t.remote(spec.Remote)))
	}

	definition, err := loop.Define(append(options, loop.WithFingerprint(t.fingerprint()))...)
	t.reportLoopErrors(err)
	if len(t.problems) > 0 {
		return nil
	}
	return &definition
}

func (t *translator) modes(specs []v1alpha1.Mode, own model) []loop.Mode {
	modes := make([]loop.Mode, len(specs))
	for i, spec := range specs {
		modes[i] = loop.Mode{Name: spec.Name, Description: spec.Description, Instructions: spec.Instructions, Tools: spec.Tools}
		path := specPath.Child("modes").Index(i).Child("model")
		if m := t.model(path, spec.Model, own); spec.Model != nil && m.named() {
			modes[i].Inference = t.bind(path, "mode/"+spec.Name, m)
		}
	}
	return modes
}

// runtimes never borrow the delegate's connection, which this Loop's author may
// have no right to.
func (t *translator) runtimes(specs []v1alpha1.Runtime, rigModel, own model) []loop.Runtime {
	base := rigModel
	if !HasConnection(base.connection) {
		base = own
	}
	base = model{connection: base.connection, maxTokensField: base.maxTokensField}

	runtimes := make([]loop.Runtime, len(specs))
	for i, spec := range specs {
		path := specPath.Child("runtimes").Index(i).Child("model")
		runtimes[i] = loop.Runtime{
			Delegate:  identity.AgentName(spec.Delegate),
			Name:      spec.Name,
			Inference: t.bind(path, "runtime/"+spec.Delegate+"/"+spec.Name, t.model(path, &spec.Model, base)),
			Efforts:   spec.Efforts,
		}
	}
	return runtimes
}

func (t *translator) remote(spec *v1alpha1.Remote) loop.Remote {
	path := specPath.Child("remote")
	t.checkEndpoint(path, spec.Endpoint)
	t.addresses["remote"] = address(spec.Endpoint)
	return loop.Remote{Agent: a2a.New(t.connect(spec.Endpoint)), Timeout: t.duration(path.Child("timeout"), spec.Timeout)}
}

func (t *translator) reportLoopErrors(err error) {
	problems, ok := errors.AsType[loop.DefinitionErrors](err)
	if err != nil && !ok {
		t.invalid(kindInvalidDefinition, specPath, "%v", err)
	}
	for _, problem := range problems {
		t.invalid(string(problem.Kind), loopPath(problem), "%s", problem.Message)
	}
}

func loopPath(e *loop.DefinitionError) *field.Path {
	switch e.Kind {
	case loop.DefinitionBlankName:
		return field.NewPath("metadata", "name")
	case loop.DefinitionInvalidModel:
		return specPath.Child("model")
	case loop.DefinitionBlankDelegate:
		return specPath.Child("delegates").Index(e.Index)
	case loop.DefinitionInvalidMode:
		return specPath.Child("modes").Index(e.Index)
	case loop.DefinitionInvalidRuntime:
		return specPath.Child("runtimes").Index(e.Index)
	case loop.DefinitionInvalidOutputSchema:
		return specPath.Child("outputSchema")
	case loop.DefinitionInvalidLimits:
		return specPath.Child("limits", e.Name)
	case loop.DefinitionInvalidRemote:
		if e.Name == "tools" {
			return specPath.Child("mcpServers")
		}
		return specPath.Child(e.Name)
	default:
		return specPath
	}
}
