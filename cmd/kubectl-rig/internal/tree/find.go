package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/view"
)

const (
	// minPart keeps a mistyped name from matching some id by chance.
	minPart    = 4
	maxChoices = 10
)

// FindAgent returns the one agent that a name, or a part of an id, stands for.
func (s Snapshot) FindAgent(query string) (view.Agent, error) {
	agent, err := find(s.Agents, query, "agent", func(a view.Agent) choice {
		return choice{string(a.ID), a.Name, Label(a.Name, a.Loop) + " " + ShortID(a.ID)}
	})
	// An agent that status leaves out may match too.
	if s.Gaps != nil && s.Gaps.Agents && string(agent.ID) != query {
		return view.Agent{}, fmt.Errorf("status lists only some agents, so give the whole id of one of those, or mend this: %w", s.Gaps.Cause)
	}
	return agent, err
}

// FindApproval returns the one pending approval that a tool's name, or a part of
// an id, stands for. An empty query stands for the only one.
func (s Snapshot) FindApproval(query string) (view.Approval, error) {
	if len(s.Approvals) == 0 {
		return view.Approval{}, fmt.Errorf("no approval is pending in Session %q, which is %s", s.Name, s.Phase)
	}
	return find(s.Approvals, query, "pending approval", func(a view.Approval) choice { return choice{a.ID, a.Tool, Approval(a)} })
}

type choice struct{ id, name, summary string }

func find[T any](all []T, query, noun string, describe func(T) choice) (none T, _ error) {
	// A model chooses names, so a name never outranks an id.
	matches := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return describe(item).id != query })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(slices.Clone(all), func(item T) bool {
			c := describe(item)
			return query != "" && c.name != query && (len(query) < minPart || !strings.Contains(c.id, query))
		})
	}
	problem := fmt.Sprintf("%d %ss match", len(matches), noun)
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		problem, matches = fmt.Sprintf("no %s matches %q", noun, query), all
	}
	lines := []string{fmt.Sprintf("%s; give at least %d characters of an id:", problem, minPart)}
	for _, item := range matches[:min(len(matches), maxChoices)] {
		lines = append(lines, describe(item).summary)
	}
	if more := len(matches) - maxChoices; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more, which kubectl rig tree lists", more))
	}
	return none, fmt.Errorf("%s", strings.Join(lines, "\n  "))
}
