// Package tree shows a Session's agents, whether it runs here or in a cluster: as
// a tree for a terminal, and as a line for each change for a log.
package tree

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Pending is the phase of a Session that a cluster cannot run yet.
const Pending view.Phase = "Pending"

// Snapshot is a Session as of one moment. It need not hold any answer.
type Snapshot struct {
	view.Session
	Name string
	// Gaps is nil unless the Snapshot was made from a Session's status, which
	// has no time or tokens for each agent.
	Gaps *Gaps
}

// Gaps says what a Session's status left out.
type Gaps struct {
	// Cause says why the journal could not be read.
	Cause error
	// Agents is true if some are missing.
	Agents bool
	// Arguments holds the approvals whose arguments are cut.
	Arguments map[string]bool
}

// ShortID is the random end of an id. Ids that were made together start alike.
func ShortID[ID ~string](id ID) string { return terminal.Line(string(id[max(0, len(id)-idWidth):])) }

const idWidth = 8

// Label names an agent on one line.
func Label(name string, loop identity.AgentName) string {
	if name == "" || name == string(loop) {
		return terminal.Line(string(loop))
	}
	return terminal.Line(fmt.Sprintf("%s (%s)", name, loop))
}

const (
	stateWorking  = string(tool.AgentWorking)
	stateApproval = "needs approval"
	stateClosed   = "closed"
)

// states sums up each agent in a word or two.
func (s Snapshot) states() map[identity.AgentID]string {
	states := make(map[identity.AgentID]string, len(s.Agents))
	for _, a := range s.Agents {
		switch {
		case a.Tombstone != nil:
			states[a.ID] = stateClosed
		case a.State == tool.AgentWorking:
			states[a.ID] = stateWorking
		default:
			states[a.ID] = terminal.Line(cmp.Or(string(a.Outcome), string(a.State)))
		}
	}
	for _, approval := range s.Approvals {
		states[approval.Agent] = stateApproval
	}
	return states
}

// phase gives the phase and, where it adds something, the reason.
func (s Snapshot) phase() string {
	if s.Message == "" || s.Phase == view.Succeeded || s.Phase == view.Cancelled {
		return terminal.Line(string(s.Phase))
	}
	return terminal.Line(fmt.Sprintf("%s: %s: %s", s.Phase, s.Reason, s.Message))
}

func span(from, to time.Time) string {
	if from.IsZero() {
		return ""
	}
	switch seconds := int(max(0, to.Sub(from)).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

func amount(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}
