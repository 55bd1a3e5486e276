package tree

import (
	"cmp"
	"slices"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// row is an agent in its place in the tree.
type row struct {
	view.Agent
	branch string
}

// arrange puts each agent below its parent. One whose parent is not there is a root.
func arrange(agents []view.Agent) []row {
	present := make(map[identity.AgentID]bool, len(agents))
	children := map[identity.AgentID][]view.Agent{}
	var roots []view.Agent
	for _, a := range agents {
		if a.Parent != "" && present[a.Parent] {
			children[a.Parent] = append(children[a.Parent], a)
		} else {
			roots = append(roots, a)
		}
		present[a.ID] = true
	}

	rows := make([]row, 0, len(agents))
	var walk func(a view.Agent, branch, indent string)
	walk = func(a view.Agent, branch, indent string) {
		rows = append(rows, row{a, branch})
		for i, child := range children[a.ID] {
			if i < len(children[a.ID])-1 {
				walk(child, indent+"├─ ", indent+"│  ")
			} else {
				walk(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, root := range roots {
		walk(root, "", "")
	}
	return rows
}

var urgency = map[string]int{
	stateApproval:                 4,
	string(tool.ResponseFailed):   3,
	string(tool.ResponseTimedOut): 3,
	stateWorking:                  2,
	stateClosed:                   1,
}

// choose keeps at most room agents: those that most need a person's eye, each
// with its ancestors.
func choose(agents []view.Agent, states map[identity.AgentID]string, room int) (shown, hidden []view.Agent) {
	parents := make(map[identity.AgentID]identity.AgentID, len(agents))
	for _, a := range agents {
		parents[a.ID] = a.Parent
	}
	ranked := slices.Clone(agents)
	slices.SortStableFunc(ranked, func(a, b view.Agent) int { return cmp.Compare(urgency[states[b.ID]], urgency[states[a.ID]]) })

	kept := map[identity.AgentID]bool{"": true}
	for _, a := range ranked {
		var line []identity.AgentID
		for id := a.ID; !kept[id] && len(line) <= room; id = parents[id] {
			line = append(line, id)
		}
		if len(line) <= room {
			room -= len(line)
			for _, id := range line {
				kept[id] = true
			}
		}
	}
	for _, a := range agents {
		if kept[a.ID] {
			shown = append(shown, a)
		} else {
			hidden = append(hidden, a)
		}
	}
	return shown, hidden
}

// Below leaves out every agent but root and its descendants. An empty root keeps all.
func (s Snapshot) Below(root identity.AgentID) Snapshot {
	if root == "" {
		return s
	}
	within := map[identity.AgentID]bool{}
	s.Agents = slices.DeleteFunc(slices.Clone(s.Agents), func(a view.Agent) bool {
		within[a.ID] = a.ID == root || within[a.Parent]
		return !within[a.ID]
	})
	return s
}
