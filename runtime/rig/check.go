package rig

import (
	"fmt"
	"slices"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Check returns every problem of a graph, in a stable order and in linear time.
// It says nothing that a Loop which is not known yet could prove wrong.
func Check(g Graph) DefinitionErrors {
	c := checker{Graph: g, nodes: g.index()}
	c.checkLoops()
	c.checkPrimers()
	c.checkActivePrimer()
	c.checkReachability()
	c.checkLimits()
	return c.problems
}

type checker struct {
	Graph
	nodes    map[identity.AgentName]*loop.Definition
	problems DefinitionErrors
}

func (c *checker) report(kind DefinitionErrorKind, index int, name identity.AgentName, format string, args ...any) {
	c.problems = append(c.problems, &DefinitionError{Kind: kind, Name: string(name), Index: index, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) checkLoops() {
	seen := make(map[identity.AgentName]bool, len(c.Loops))
	for i, node := range c.Loops {
		switch {
		case text.Blank(string(node.Name)):
			c.report(DefinitionBlankLoop, i, node.Name, "a Loop's name is blank; name it or remove it")
		case seen[node.Name]:
			c.report(DefinitionDuplicateLoop, i, node.Name, "Loop %q is listed twice; remove one", node.Name)
		case node.Definition != nil:
			c.checkLoop(i, node.Definition)
		}
		seen[node.Name] = true
	}
}

func (c *checker) checkLoop(i int, parent *loop.Definition) {
	name := parent.Name()
	if !parent.Foreign() && parent.Inference().Client == nil {
		c.report(DefinitionMissingModel, i, name, "Loop %q has no model; give it one", name)
	}
	for _, delegate := range parent.Delegates() {
		report := func(kind DefinitionErrorKind, format string) {
			c.problems = append(c.problems, &DefinitionError{Kind: kind, Name: string(delegate), Loop: name, Index: i, Message: fmt.Sprintf(format, name, delegate)})
		}
		switch target, listed := c.nodes[delegate]; {
		case !listed:
			report(DefinitionUnknownDelegate, "Loop %q delegates to %q, which the rig lacks; add it to the rig's loops or remove it from the delegates")
		case target != nil && target.Foreign() && len(parent.Runtimes(delegate)) > 0:
			report(DefinitionForeignRuntime, "Loop %q lists runtimes for %q, which is remote and brings its own model; remove them")
		}
	}
}

func (c *checker) checkPrimers() {
	if len(c.Primers) == 0 {
		c.report(DefinitionMissingPrimer, 0, "", "the rig has no primer; name the Loop that takes a session's input")
	}
	seen := make(map[identity.AgentName]bool, len(c.Primers))
	for i, primer := range c.Primers {
		switch _, listed := c.nodes[primer]; {
		case seen[primer]:
			c.report(DefinitionDuplicatePrimer, i, primer, "primer %q is listed twice; remove one", primer)
		case !listed || text.Blank(string(primer)):
			c.report(DefinitionUnknownPrimer, i, primer, "primer %q is not one of the rig's loops; add it there or remove it here", primer)
		}
		seen[primer] = true
	}
}

func (c *checker) checkActivePrimer() {
	several := slices.ContainsFunc(c.Primers, func(name identity.AgentName) bool { return name != c.Primers[0] })
	switch active := c.ActivePrimer; {
	case active == "" && several:
		c.report(DefinitionInvalidActivePrimer, 0, active, "the rig has several primers; name the active one")
	case active != "" && !slices.Contains(c.Primers, active):
		c.report(DefinitionInvalidActivePrimer, 0, active, "active primer %q is not a primer; name one of the primers", active)
	}
}

func (c *checker) checkReachability() {
	levels := c.Levels()
	if len(levels) == 0 {
		return // No primer is sound, which has been said already.
	}
	for name := range levels {
		if c.nodes[name] == nil {
			return // That Loop may turn out to reach the others.
		}
	}
	for i, node := range c.Loops {
		if _, reached := levels[node.Name]; !reached && !text.Blank(string(node.Name)) {
			levels[node.Name] = 0 // A repeat is reported once.
			c.report(DefinitionUnreachableLoop, i, node.Name,
				"no primer reaches Loop %q; make it a delegate of a Loop that is reached, make it a primer, or remove it", node.Name)
		}
	}
}

func (c *checker) checkLimits() {
	check := func(kind DefinitionErrorKind, name identity.AgentName, value int64) {
		if value < 0 {
			c.report(kind, 0, name, "%s is %d; use a positive number, or 0 for the default", name, value)
		}
	}
	check(DefinitionInvalidDelegationLimits, "depth", int64(c.Limits.Depth))
	check(DefinitionInvalidDelegationLimits, "quota", int64(c.Limits.Quota))
	check(DefinitionInvalidBudget, "modelCalls", c.Budget.ModelCalls)
	check(DefinitionInvalidBudget, "tokens", c.Budget.Tokens)
	check(DefinitionInvalidHustleLimits, "blockingConcurrent", int64(c.Hustles.BlockingConcurrent))
	check(DefinitionInvalidHustleLimits, "blockingQueued", int64(c.Hustles.BlockingQueued))
	check(DefinitionInvalidHustleLimits, "backgroundConcurrent", int64(c.Hustles.BackgroundConcurrent))
	check(DefinitionInvalidHustleLimits, "backgroundQueued", int64(c.Hustles.BackgroundQueued))
}
