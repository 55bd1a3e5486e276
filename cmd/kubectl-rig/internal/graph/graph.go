// Package graph draws who may delegate to whom in a Rig.
package graph

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// Formats maps each format's name to its writer. A broken Rig is drawn too, with
// what is wrong marked.
var Formats = map[string]func(io.Writer, manifest.Bundle){"text": text, "mermaid": mermaid, "dot": dot}

type node struct {
	// id is the only name that a diagram's syntax sees.
	id     string
	name   string
	notes  []string
	primer bool
	broken bool
	edges  []*node
}

// nodes returns the primers, then the other Loops, then the delegates that the Rig does not list.
func nodes(bundle manifest.Bundle) []*node {
	var all []*node
	byName := map[string]*node{}
	find := func(name string) *node {
		if byName[name] == nil {
			byName[name] = &node{id: fmt.Sprint("n", len(all)), name: terminal.Line(name), notes: []string{"not in the Rig"}, broken: true}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, name := range bundle.Spec.Primers {
		find(name).primer = true
	}
	for _, name := range bundle.Spec.Loops {
		n := find(name)
		n.notes = []string{"missing"}
		if spec, exists := bundle.Loops[name]; exists {
			n.notes, n.broken = notes(spec, n.primer), false
		}
	}
	for _, name := range bundle.Spec.Loops {
		n := find(name)
		n.edges = nil
		for _, delegate := range slices.Compact(slices.Sorted(slices.Values(bundle.Loops[name].Delegates))) {
			n.edges = append(n.edges, find(delegate))
		}
	}
	return all
}

func notes(spec v1alpha1.LoopSpec, primer bool) (notes []string) {
	if primer {
		notes = append(notes, "primer")
	}
	if spec.Remote != nil {
		notes = append(notes, "remote")
	}
	if spec.Delegation.Style == v1alpha1.DelegationManaged {
		notes = append(notes, "managed")
	}
	if spec.Model != nil && spec.Model.Name != "" {
		notes = append(notes, "model "+terminal.Line(spec.Model.Name))
	}
	for _, server := range spec.MCPServers {
		notes = append(notes, "tools "+terminal.Line(server.Name))
	}
	return notes
}

func (n *node) label() string {
	if len(n.notes) == 0 {
		return n.name
	}
	return n.name + " (" + strings.Join(n.notes, ", ") + ")"
}
