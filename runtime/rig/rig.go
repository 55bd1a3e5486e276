// Package rig joins Loops into a checked graph with limits, and runs sessions
// of it. It is where a program starts.
package rig

import (
	"cmp"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/internal/revision"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Definition is an immutable rig, safe for concurrent use. Make one with Define.
type Definition struct {
	plan  core.Plan
	store journal.Store
}

// Define checks the options and freezes them. The error is a DefinitionErrors.
func Define(options ...Option) (*Definition, error) {
	b := builder{given: map[string]bool{}}
	for _, option := range options {
		option(&b)
	}
	problems := slices.Concat(b.problems, Check(b.graph))
	if b.classifier != nil {
		if err := b.classifier.Inference.Validate(); err != nil {
			problems = append(problems, &DefinitionError{Kind: DefinitionInvalidClassifier, Name: "classifier", Message: "classifier: " + err.Error()})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}

	plan := b.plan()
	var err error
	if plan.Revision, err = revisionOf(plan, b.fingerprint); err != nil {
		return nil, err
	}
	return &Definition{plan: plan, store: b.store}, nil
}

func (b *builder) plan() core.Plan {
	g := b.graph
	limits, budget := g.Limits.WithDefaults(), g.Budget.WithDefaults()
	return core.Plan{
		Source:       b.source,
		Loops:        g.index(),
		Primers:      slices.Sorted(slices.Values(g.Primers)),
		ActivePrimer: cmp.Or(g.ActivePrimer, g.Primers[0]),
		Limits:       event.Limits{Depth: limits.Depth, Quota: limits.Quota, ModelCalls: budget.ModelCalls, Tokens: budget.Tokens},
		Hustles:      g.Hustles.WithDefaults(),
		Classifier:   b.classifier,
	}
}

func revisionOf(plan core.Plan, fingerprint string) (string, error) {
	loops := make(map[identity.AgentName]string, len(plan.Loops))
	for name, definition := range plan.Loops {
		loops[name] = definition.PolicyRevision()
	}
	return revision.Of(struct {
		Loops        map[identity.AgentName]string `json:"loops"`
		Primers      []identity.AgentName          `json:"primers"`
		ActivePrimer identity.AgentName            `json:"activePrimer"`
		Limits       event.Limits                  `json:"limits"`
		Hustles      hustle.Limits                 `json:"hustles"`
		Classifier   *hustle.Classifier            `json:"classifier,omitempty"`
		Fingerprint  string                        `json:"fingerprint,omitempty"`
	}{loops, plan.Primers, plan.ActivePrimer, plan.Limits, plan.Hustles, plan.Classifier, fingerprint})
}

// Revision is a hash of the Loops' revisions, the primers and the limits.
func (d *Definition) Revision() string { return d.plan.Revision }

// Limits returns each session's limits, with the defaults filled in.
func (d *Definition) Limits() event.Limits { return d.plan.Limits }

// Primers returns a sorted copy of the root Loops' names.
func (d *Definition) Primers() []identity.AgentName { return slices.Clone(d.plan.Primers) }

// ActivePrimer returns the primer that gets input by default.
func (d *Definition) ActivePrimer() identity.AgentName { return d.plan.ActivePrimer }

// Loop returns the Loop of that name.
func (d *Definition) Loop(name identity.AgentName) (loop.Definition, bool) {
	if definition := d.plan.Loops[name]; definition != nil {
		return *definition, true
	}
	return loop.Definition{}, false
}
