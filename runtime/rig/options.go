package rig

import (
	"slices"

	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Option is an argument of Define. Options copy their input. Those that take a
// list add up, and each of the others may be given once.
type Option func(*builder)

type builder struct {
	graph       Graph
	classifier  *hustle.Classifier
	store       journal.Store
	source      string
	fingerprint string
	given       map[string]bool
	problems    DefinitionErrors
}

func once(name string, set Option) Option {
	return func(b *builder) {
		if b.given[name] {
			b.problems = append(b.problems, &DefinitionError{Kind: DefinitionDuplicateOption, Name: name, Message: name + " is given twice; keep one"})
		}
		b.given[name] = true
		set(b)
	}
}

// WithLoops adds Loops to the rig.
func WithLoops(loops ...loop.Definition) Option {
	nodes := make([]Node, len(loops))
	for i, definition := range loops {
		nodes[i] = Node{Name: definition.Name(), Definition: &definition}
	}
	return func(b *builder) { b.graph.Loops = append(b.graph.Loops, nodes...) }
}

// WithPrimers adds root Loops, which take a session's input and messages.
func WithPrimers(names ...identity.AgentName) Option {
	names = slices.Clone(names)
	return func(b *builder) { b.graph.Primers = append(b.graph.Primers, names...) }
}

// WithActivePrimer names the primer that gets input by default. It is needed
// only with several primers.
func WithActivePrimer(name identity.AgentName) Option {
	return once("WithActivePrimer", func(b *builder) { b.graph.ActivePrimer = name })
}

// WithSessionStore sets where journals are kept. A rig without one can be
// checked and has a revision, but cannot run.
func WithSessionStore(store journal.Store) Option {
	return once("WithSessionStore", func(b *builder) { b.store = store })
}

// WithDelegationLimits bounds each session's tree.
func WithDelegationLimits(limits DelegationLimits) Option {
	return once("WithDelegationLimits", func(b *builder) { b.graph.Limits = limits })
}

// WithBudget bounds each session's model calls and tokens.
func WithBudget(budget Budget) Option {
	return once("WithBudget", func(b *builder) { b.graph.Budget = budget })
}

// WithHustleLimits bounds each session's internal model calls.
func WithHustleLimits(limits HustleLimits) Option {
	return once("WithHustleLimits", func(b *builder) { b.graph.Hustles = limits })
}

// WithClassifier sets who judges tool calls marked Classify. Without one, they
// all go to a person.
func WithClassifier(classifier hustle.Classifier) Option {
	classifier.Inference.Model.ExtraBody = slices.Clone(classifier.Inference.Model.ExtraBody)
	return once("WithClassifier", func(b *builder) { b.classifier = &classifier })
}

// WithSource pins text in each session's journal, from which a program can
// define the same rig again to restore it. See session.ReadOrigin.
func WithSource(source string) Option {
	return once("WithSource", func(b *builder) { b.source = source })
}

// WithFingerprint adds to the revision what the runtime cannot see for itself,
// such as the address behind the classifier's client.
func WithFingerprint(fingerprint string) Option {
	return once("WithFingerprint", func(b *builder) { b.fingerprint = fingerprint })
}
