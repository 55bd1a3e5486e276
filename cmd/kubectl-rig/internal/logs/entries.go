package logs

import (
	"cmp"
	"fmt"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/event"
)

// entry is a heading that follows an agent's name, and the text quoted below it.
type entry struct{ heading, body string }

// entries words an event for a person, but for a reply's text. Bookkeeping gives none.
func entries(e event.Event) []entry {
	one := func(body, format string, args ...any) []entry { return []entry{{fmt.Sprintf(format, args...), body}} }
	switch e := e.(type) {
	case event.SessionStarted:
		return one("", "started at revision %s", e.Revision)
	case event.SuspendSet:
		return one("", "%s", pick(e.Suspended, "suspended", "resumed"))
	case event.SessionEnded:
		return one(e.Message, "ended: %s", e.Reason)
	case event.LoopStarted:
		return one("", "started%s", pick(e.Parent == "", "", " by "+tree.ShortID(e.Parent)))
	case event.AgentClosed:
		return one("", "closed: %s", e.Reason)
	case event.InputQueued:
		return one(e.Text, "%s", pick(e.HandBack == 0, "is told", "gets a child's answer"))
	case event.ModelReplied:
		calls := make([]entry, len(e.Message.ToolCalls))
		for i, call := range e.Message.ToolCalls {
			calls[i] = entry{"calls " + call.Name, call.Arguments}
		}
		return calls
	case event.ForeignReplied:
		return one(e.Text, "says")
	case event.ToolReturned:
		return one(e.Text, "gets %s from %s", pick(e.IsError, "an error", "a result"), e.Tool)
	case event.DelegationRefused:
		return one("", "is refused: %s", e.Refusal.Kind)
	case event.ApprovalRequested:
		return one("", "awaits approval %s for %s", tree.ShortID(e.ID), e.Tool)
	case event.ApprovalDecided:
		return one(e.Reason, "has call %s %s%s", cmp.Or(tree.ShortID(e.ID), fmt.Sprint(e.Call+1)),
			pick(e.Approved, "approved", "denied"), pick(e.By == "", "", " by "+e.By))
	case event.OutputRejected:
		return one(e.Feedback, "must repair its answer")
	case event.AttemptFailed:
		return one(e.Cause, "had a call fail")
	case event.Compacted:
		return one(e.Summary, "had %d messages summed up", e.Messages)
	case event.TurnEnded:
		if e.Reason != event.ReasonCompleted {
			return one(e.Cause, "stopped: %s", e.Reason)
		}
	}
	return nil
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
