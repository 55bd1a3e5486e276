package manifest

import (
	"time"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// SessionControls translates all that steers a Session, in the order of acting.
func SessionControls(spec v1alpha1.SessionSpec) []control.Control {
	controls := []control.Control{control.Interactive(spec.Interactive), control.Suspend(spec.Suspend), SessionDeadline(spec)}
	for _, a := range spec.Approvals {
		controls = append(controls, control.Decision{ID: a.ID, Approve: a.Decision == v1alpha1.DecisionApprove, Reason: a.Reason, By: a.By})
	}
	for _, id := range spec.CloseAgents {
		controls = append(controls, control.CloseAgent{ID: identity.AgentID(id)})
	}
	for _, m := range spec.Messages {
		// Without an id, which the webhook demands, it would be delivered each time.
		if m.ID != "" {
			controls = append(controls, control.Message{ID: m.ID, Text: m.Text, Primer: identity.AgentName(m.Primer), Interrupt: m.Interrupt})
		}
	}
	if spec.Cancel {
		controls = append(controls, control.Cancel{})
	}
	return controls
}

// SessionDeadline translates a Session's deadline, which is zero if it has none.
func SessionDeadline(spec v1alpha1.SessionSpec) control.Deadline {
	const longest = 1 << 32 // Seconds that cannot overflow a Duration.
	if spec.ActiveDeadlineSeconds == nil {
		return 0
	}
	return control.Deadline(time.Duration(min(*spec.ActiveDeadlineSeconds, longest)) * time.Second)
}
