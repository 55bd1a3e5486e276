// Package loop defines one kind of agent: its model, its tools and whom it may
// delegate to.
package loop

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/revision"
	"github.com/rigger-dev/rigger/runtime/internal/schema"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Definition is an immutable Loop. Make one with Define.
type Definition struct {
	policy   policy
	revision string
	sets     []tool.Set
	output   *schema.Schema
}

// policy is all that the revision covers.
type policy struct {
	Name         identity.AgentName   `json:"name"`
	Description  string               `json:"description,omitempty"`
	Instructions string               `json:"instructions,omitempty"`
	Inference    inference.Binding    `json:"inference,omitzero"`
	Delegates    []identity.AgentName `json:"delegates,omitempty"`
	Style        DelegationStyle      `json:"style,omitempty"`
	Modes        []Mode               `json:"modes,omitempty"`
	Runtimes     []Runtime            `json:"runtimes,omitempty"`
	// ToolSets maps each set's name to its fingerprint, if it has one.
	ToolSets     map[string]string `json:"toolSets,omitempty"`
	OutputSchema json.RawMessage   `json:"outputSchema,omitempty"`
	Limits       Limits            `json:"limits"`
	Remote       Remote            `json:"remote,omitzero"`
	Fingerprint  string            `json:"fingerprint,omitempty"`
}

// Define checks the options and freezes them. The error is a DefinitionErrors.
//
// A Loop may name delegates that do not exist yet, and may lack a model: both
// are for rig.Define to judge.
func Define(options ...Option) (Definition, error) {
	b := builder{given: map[string]bool{}}
	for _, option := range options {
		option(&b)
	}
	b.check()
	if len(b.problems) > 0 {
		return Definition{}, b.problems
	}
	b.normalize()
	var err error
	b.revision, err = revision.Of(b.policy)
	return b.Definition, err
}

// normalize gives equivalent options one form, and so one revision.
func (b *builder) normalize() {
	p := &b.policy
	p.Delegates = sortedSet(p.Delegates)
	slices.SortFunc(p.Modes, func(x, y Mode) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(p.Runtimes, func(x, y Runtime) int {
		return cmp.Or(cmp.Compare(x.Delegate, y.Delegate), cmp.Compare(x.Name, y.Name))
	})
	slices.SortFunc(b.sets, func(x, y tool.Set) int { return cmp.Compare(x.Name(), y.Name()) })
	p.ToolSets = map[string]string{}
	for _, set := range b.sets {
		p.ToolSets[set.Name()] = fingerprint(set)
	}
	p.Limits = p.Limits.withDefaults()
	if p.Remote.Agent != nil {
		p.Remote.Timeout = cmp.Or(p.Remote.Timeout, DefaultRemoteTimeout)
	}
}

func fingerprint(set tool.Set) string {
	if f, ok := set.(tool.Fingerprinter); ok {
		return f.Fingerprint()
	}
	return ""
}

func sortedSet[T cmp.Ordered](items []T) []T {
	items = slices.Clone(items)
	slices.Sort(items)
	return slices.Compact(items)
}

// Name returns the Loop's name.
func (d Definition) Name() identity.AgentName { return d.policy.Name }

// Description returns what a parent is told about this Loop.
func (d Definition) Description() string { return d.policy.Description }

// Instructions returns the system prompt.
func (d Definition) Instructions() string { return d.policy.Instructions }

// PolicyRevision is a hash of all that changes behaviour or authority.
func (d Definition) PolicyRevision() string { return d.revision }

// Inference returns the Loop's own model. Its Client is nil if it has none.
func (d Definition) Inference() inference.Binding { return cloneBinding(d.policy.Inference) }

// Delegates returns a sorted copy of the Loops that this one may start.
func (d Definition) Delegates() []identity.AgentName { return slices.Clone(d.policy.Delegates) }

// MayDelegateTo reports whether name is one of the Delegates.
func (d Definition) MayDelegateTo(name identity.AgentName) bool {
	_, found := slices.BinarySearch(d.policy.Delegates, name)
	return found
}

// Delegation returns the style of delegation.
func (d Definition) Delegation() Delegation { return Delegation{Style: d.policy.Style} }

// Modes returns a copy of the modes, sorted by name.
func (d Definition) Modes() []Mode { return cloneEach(d.policy.Modes) }

// Mode returns the mode of that name.
func (d Definition) Mode(name string) (Mode, bool) {
	i := slices.IndexFunc(d.policy.Modes, func(m Mode) bool { return m.Name == name })
	if i < 0 {
		return Mode{}, false
	}
	return d.policy.Modes[i].clone(), true
}

// Runtimes returns a copy of the catalog's entries for a delegate, sorted by name.
func (d Definition) Runtimes(delegate identity.AgentName) []Runtime {
	var entries []Runtime
	for _, entry := range d.policy.Runtimes {
		if entry.Delegate == delegate {
			entries = append(entries, entry.clone())
		}
	}
	return entries
}

// ToolSets returns the sources of the Loop's tools, sorted by name.
func (d Definition) ToolSets() []tool.Set { return slices.Clone(d.sets) }

// Limits returns the limits, with the defaults filled in.
func (d Definition) Limits() Limits { return d.policy.Limits }

// OutputSchema returns the JSON Schema of the final answer, or "".
func (d Definition) OutputSchema() string { return string(d.policy.OutputSchema) }

// CheckOutput reports how an answer falls short of the OutputSchema, if any.
func (d Definition) CheckOutput(answer string) error {
	if d.output == nil {
		return nil
	}
	return d.output.Check(answer)
}

// Remote returns where a foreign Loop runs. Its Agent is nil for a native Loop.
func (d Definition) Remote() Remote { return d.policy.Remote }

// Foreign reports whether the Loop runs elsewhere.
func (d Definition) Foreign() bool { return d.policy.Remote.Agent != nil }
