package loop

import (
	"cmp"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/glob"
)

// Delegation says how a Loop may use its delegates.
type Delegation struct {
	Style DelegationStyle
}

// DelegationStyle selects the operations that a parent has.
type DelegationStyle int

const (
	// DelegationSyncOnly permits only a start that waits. It is the default.
	DelegationSyncOnly DelegationStyle = iota
	// DelegationManaged permits start, send, interrupt and status, waiting or in
	// the background.
	DelegationManaged
)

// Mode is a variant of a Loop that a parent may ask for.
type Mode struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Instructions are appended to the Loop's.
	Instructions string `json:"instructions,omitempty"`
	// Inference, if set, replaces the Loop's model.
	Inference inference.Binding `json:"inference,omitzero"`
	// Tools, if not nil, keeps only the tools that one of its globs matches. It
	// does not affect delegation.
	Tools []string `json:"tools,omitzero"`
}

// Permits reports whether the mode keeps the named tool.
func (m Mode) Permits(tool string) bool {
	return m.Tools == nil || slices.ContainsFunc(m.Tools, func(pattern string) bool {
		matched, _ := glob.Match(pattern, tool) // Define has checked the pattern.
		return matched
	})
}

func (m Mode) clone() Mode {
	m.Inference = cloneBinding(m.Inference)
	m.Tools = sortedSet(m.Tools)
	return m
}

// Runtime is an entry of a parent's catalog: another model for one delegate.
type Runtime struct {
	Delegate  identity.AgentName `json:"delegate"`
	Name      string             `json:"name"`
	Inference inference.Binding  `json:"inference"`
	// Efforts are those that the parent may choose from.
	Efforts []string `json:"efforts,omitempty"`
}

func (r Runtime) clone() Runtime {
	r.Inference = cloneBinding(r.Inference)
	r.Efforts = sortedSet(r.Efforts)
	return r
}

// Limits bound each turn of an agent. Zero takes the default.
type Limits struct {
	// Steps is the number of model replies in a turn: 25 by default.
	Steps int `json:"steps"`
	// ParallelToolCalls bounds the tools that run at once, delegation aside: 8.
	ParallelToolCalls int `json:"parallelToolCalls"`
	// ToolResultBytes is the size to which a tool's result is cut: 64 KiB.
	ToolResultBytes int `json:"toolResultBytes"`
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Steps:             cmp.Or(l.Steps, 25),
		ParallelToolCalls: cmp.Or(l.ParallelToolCalls, 8),
		ToolResultBytes:   cmp.Or(l.ToolResultBytes, 64<<10),
	}
}

// Remote makes a Loop foreign: a leaf that runs elsewhere.
type Remote struct {
	Agent foreign.Agent `json:"-"`
	// Timeout bounds one turn. Zero is DefaultRemoteTimeout.
	Timeout time.Duration `json:"timeout"`
}

// DefaultRemoteTimeout bounds a foreign turn whose Remote sets no timeout.
const DefaultRemoteTimeout = time.Hour

func cloneBinding(b inference.Binding) inference.Binding {
	b.Model.ExtraBody = slices.Clone(b.Model.ExtraBody)
	return b
}

func cloneEach[T interface{ clone() T }](items []T) []T {
	clones := make([]T, len(items))
	for i, item := range items {
		clones[i] = item.clone()
	}
	return clones
}
