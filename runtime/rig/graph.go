package rig

import (
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Graph is a rig's shape. Unlike a Definition it can be incomplete, so that a
// rig can be checked before all of its Loops exist.
type Graph struct {
	Loops        []Node
	Primers      []identity.AgentName
	ActivePrimer identity.AgentName
	Limits       DelegationLimits
	Budget       Budget
	Hustles      HustleLimits
}

// Node is one Loop of a Graph.
type Node struct {
	Name identity.AgentName
	// Definition is nil for a Loop that is not known yet.
	Definition *loop.Definition
}

// Levels gives the shallowest level at which each reachable Loop can stand,
// with the primers at 0. A Loop can start only if its level is below the depth.
func (g Graph) Levels() map[identity.AgentName]int {
	nodes := g.index()
	levels := make(map[identity.AgentName]int, len(nodes))
	var queue []identity.AgentName
	visit := func(name identity.AgentName, level int) {
		_, listed := nodes[name]
		if _, seen := levels[name]; listed && !seen {
			levels[name] = level
			queue = append(queue, name)
		}
	}
	for _, primer := range g.Primers {
		visit(primer, 0)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if definition := nodes[queue[0]]; definition != nil {
			for _, delegate := range definition.Delegates() {
				visit(delegate, levels[queue[0]]+1)
			}
		}
	}
	return levels
}

// index maps each listed name to its definition. Of repeats, the last counts.
func (g Graph) index() map[identity.AgentName]*loop.Definition {
	nodes := make(map[identity.AgentName]*loop.Definition, len(g.Loops))
	for _, node := range g.Loops {
		nodes[node.Name] = node.Definition
	}
	return nodes
}
