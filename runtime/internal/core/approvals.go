package core

import (
	"encoding/json"
	"errors"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// seekApproval asks the classifier where the policy allows it, and a person in
// every other case, including any failure of the classifier.
func (b *Batch) seekApproval(call *state.Call) {
	if call.Approval != "" || call.Classification != nil {
		return
	}
	policy := call.Tool.Policy
	if policy.Approval == tool.ApprovalClassify && b.plan.Classifier != nil && !call.Classified &&
		b.queueHustle(call.Agent, event.HustleQueued{Job: hustle.Classification, Lane: hustle.Blocking, Call: call.Index}) {
		return
	}
	// A fresh id means that no decision written earlier can apply to this call.
	b.emit(call.Agent, event.ApprovalRequested{ID: b.env.NewID(), Call: call.Index, Tool: call.Name, Timeout: policy.ApprovalTimeout})
}

func (b *Batch) classificationCall(call *state.Call) CallModel {
	return CallModel{Client: b.plan.Classifier.Inference.Client, Internal: true, Request: b.plan.Classifier.Request(hustle.Case{
		Loop:        string(call.Agent.Start.Loop),
		Tool:        call.Tool.Origin.Name,
		Description: call.Tool.Description,
		Arguments:   json.RawMessage(call.Arguments),
	})}
}

func (b *Batch) classified(call *state.Call, reply inference.Reply) {
	if hustle.Approves(reply) {
		b.emit(call.Agent, event.ApprovalDecided{Call: call.Index, Approved: true, By: "classifier"})
	}
}

func (b *Batch) decide(d control.Decision) error {
	switch call := b.s.Pending[d.ID]; {
	case !b.s.Approvals[d.ID]:
		return errors.New("the session has asked for no approval of that id")
	case call == nil: // It was decided or withdrawn before.
	case d.Approve:
		b.emit(call.Agent, event.ApprovalDecided{ID: d.ID, Call: call.Index, Approved: true, Reason: brief(d.Reason), By: brief(d.By)})
	default:
		b.deny(call, brief(d.Reason), brief(d.By))
	}
	return nil
}

func (b *Batch) deny(call *state.Call, reason, by string) {
	b.emit(call.Agent, event.ApprovalDecided{ID: call.Approval, Call: call.Index, Reason: reason, By: by})
	message := "The call was denied, and did not run."
	if reason != "" {
		message += " Reason: " + reason
	}
	b.failCall(call, message)
}
