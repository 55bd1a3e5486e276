package loop

import (
	"slices"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/schema"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Option is an argument of Define. Options copy their input. Those that take a
// list add up, and each of the others may be given once.
type Option func(*builder)

type builder struct {
	Definition
	given    map[string]bool
	problems DefinitionErrors
}

func once(name string, set func(*policy)) Option {
	return func(b *builder) {
		if b.given[name] {
			b.report(DefinitionDuplicateOption, 0, name, "%s is given twice; keep one", name)
		}
		b.given[name] = true
		set(&b.policy)
	}
}

// WithName names the Loop. It is required.
func WithName(name identity.AgentName) Option {
	return once("WithName", func(p *policy) { p.Name = name })
}

// WithDescription sets what a parent is told about the Loop.
func WithDescription(description string) Option {
	return once("WithDescription", func(p *policy) { p.Description = description })
}

// WithInstructions sets the system prompt.
func WithInstructions(instructions string) Option {
	return once("WithInstructions", func(p *policy) { p.Instructions = instructions })
}

// WithInference sets the model and the client that reaches it.
func WithInference(client inference.Client, model inference.Model) Option {
	binding := cloneBinding(inference.Binding{Client: client, Model: model})
	return once("WithInference", func(p *policy) { p.Inference = binding })
}

// WithDelegation sets the style of delegation.
func WithDelegation(delegation Delegation) Option {
	return once("WithDelegation", func(p *policy) { p.Style = delegation.Style })
}

// WithOutputSchema demands a final answer that follows a JSON Schema.
// Its layout and the order of its keys do not matter.
func WithOutputSchema(source []byte) Option {
	source = schema.Canonical(source)
	return once("WithOutputSchema", func(p *policy) { p.OutputSchema = source })
}

// WithLimits bounds each turn.
func WithLimits(limits Limits) Option {
	return once("WithLimits", func(p *policy) { p.Limits = limits })
}

// WithRemote makes the Loop foreign. It then takes only a name, a description
// and a fingerprint.
func WithRemote(remote Remote) Option {
	return once("WithRemote", func(p *policy) { p.Remote = remote })
}

// WithFingerprint adds to the policy revision what the runtime cannot see for
// itself, such as the addresses behind the Loop's clients.
func WithFingerprint(fingerprint string) Option {
	return once("WithFingerprint", func(p *policy) { p.Fingerprint = fingerprint })
}

// WithDelegates adds Loops that this one may start. Repeats are dropped.
func WithDelegates(names ...identity.AgentName) Option {
	names = slices.Clone(names)
	return func(b *builder) { b.policy.Delegates = append(b.policy.Delegates, names...) }
}

// WithModes adds variants that a parent may ask for.
func WithModes(modes ...Mode) Option {
	modes = cloneEach(modes)
	return func(b *builder) { b.policy.Modes = append(b.policy.Modes, modes...) }
}

// WithRuntimes adds to this Loop's catalog of other models for its delegates.
func WithRuntimes(runtimes ...Runtime) Option {
	runtimes = cloneEach(runtimes)
	return func(b *builder) { b.policy.Runtimes = append(b.policy.Runtimes, runtimes...) }
}

// WithTools adds sources of tools.
func WithTools(sets ...tool.Set) Option {
	sets = slices.Clone(sets)
	return func(b *builder) { b.sets = append(b.sets, sets...) }
}
