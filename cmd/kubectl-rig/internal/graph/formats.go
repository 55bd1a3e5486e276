package graph

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// maxIndent keeps the text of a long chain linear in size.
const maxIndent = 16

// text expands each Loop once, so cycles and diamonds stay small.
func text(w io.Writer, bundle manifest.Bundle) {
	limits := manifest.EffectiveLimits(bundle.Spec)
	fmt.Fprintf(w, "Rig %s: depth %d, quota %d\n", terminal.Line(bundle.Rig), limits.Depth, limits.Quota)

	expanded := map[*node]bool{}
	var walk func(n *node, branch, indent string, level int)
	walk = func(n *node, branch, indent string, level int) {
		switch {
		case expanded[n] && len(n.edges) > 0:
			fmt.Fprintf(w, "%s%s (see above)\n", branch, n.name)
			return
		case level == maxIndent && len(n.edges) > 0:
			fmt.Fprintf(w, "%s%s (see below)\n", branch, n.name)
			return
		}
		expanded[n] = true
		fmt.Fprintf(w, "%s%s\n", branch, n.label())
		for i, delegate := range n.edges {
			if i < len(n.edges)-1 {
				walk(delegate, indent+"├─ ", indent+"│  ", level+1)
			} else {
				walk(delegate, indent+"└─ ", indent+"   ", level+1)
			}
		}
	}
	for _, n := range nodes(bundle) {
		if n.primer || !expanded[n] {
			walk(n, "", "", 0)
		}
	}
}

func mermaid(w io.Writer, bundle manifest.Bundle) {
	all := nodes(bundle)
	fmt.Fprintln(w, "flowchart TD")
	for _, n := range all {
		shape := "  %s[\"%s\"]\n"
		if n.primer {
			shape = "  %s([\"%s\"])\n"
		}
		fmt.Fprintf(w, shape, n.id, entities(n.label(), "#%d;"))
		if n.broken {
			fmt.Fprintf(w, "  style %s stroke:red,stroke-dasharray:4\n", n.id)
		}
	}
	writeEdges(w, all, "  %s --> %s\n")
}

func dot(w io.Writer, bundle manifest.Bundle) {
	all := nodes(bundle)
	fmt.Fprintln(w, "digraph rig {\n  node [shape=box];")
	for _, n := range all {
		style := ""
		if n.broken {
			style = ", style=dashed, color=red"
		} else if n.primer {
			style = ", style=\"rounded,bold\""
		}
		// Graphviz resolves entities first and backslash escapes after them.
		fmt.Fprintf(w, "  %s [label=\"%s\"%s];\n", n.id, entities(strings.ReplaceAll(n.label(), `\`, `\\`), "&#%d;"), style)
	}
	writeEdges(w, all, "  %s -> %s;\n")
	fmt.Fprintln(w, "}")
}

func writeEdges(w io.Writer, all []*node, format string) {
	for _, n := range all {
		for _, delegate := range n.edges {
			fmt.Fprintf(w, format, n.id, delegate.id)
		}
	}
}

// entities spells out by number every character that a diagram might take for markup.
func entities(label, format string) string {
	var b strings.Builder
	for _, r := range label {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -.,()/", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, format, r)
		}
	}
	return b.String()
}
