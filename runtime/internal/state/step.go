package state

import (
	"errors"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// Step holds the tool calls of one reply until each has its result.
type Step struct {
	Calls []*Call
	// SetCalls holds those of the Calls that go to a tool set.
	SetCalls []*Call
	// Running counts the SetCalls in flight.
	Running int

	open int
}

// Call is one tool call of a Step.
type Call struct {
	inference.ToolCall
	Agent *Agent
	Index int
	// Tool is nil for delegation, and for a name that the agent was not offered.
	Tool   *event.Tool
	Result *event.ToolReturned
	// Op is the attempt in flight, or zero. Sent reports that there has been one.
	Op   int64
	Sent bool

	// Classification is the hustle that judges the call, and Classified reports
	// that there has been one.
	Classification *Hustle
	Classified     bool
	// Approval is the id under which the call waits for a person, if it does.
	Approval string
	Approved bool

	reply, askedAt int64
}

// StableID tells the call from every other, and survives a restore.
func (c *Call) StableID() string { return fmt.Sprintf("%s.%d.%d", c.Agent.ID, c.reply, c.Index) }

func (s *Session) newStep(a *Agent, calls []inference.ToolCall) *Step {
	if len(calls) == 0 {
		return nil
	}
	step := &Step{open: len(calls)}
	for i, asked := range calls {
		call := &Call{ToolCall: asked, Agent: a, Index: i, Tool: a.Setup.Tools[asked.Name], reply: s.Sequence}
		step.Calls = append(step.Calls, call)
		if call.Tool != nil {
			step.SetCalls = append(step.SetCalls, call)
		}
	}
	return step
}

var errNoCall = errors.New("the agent has no such open tool call")

// openCall finds a call of the current step that has no result yet.
func (a *Agent) openCall(index int) *Call {
	if a.Turn == nil || a.Turn.Step == nil || index < 0 || index >= len(a.Turn.Step.Calls) {
		return nil
	}
	if call := a.Turn.Step.Calls[index]; call.Result == nil {
		return call
	}
	return nil
}

func (s *Session) callTool(call *Call) error {
	if call == nil || call.Tool == nil || call.Op != 0 {
		return errNoCall
	}
	if call.Tool.Policy.Approval != "" && !call.Approved {
		return errors.New("the call is not approved")
	}
	if !call.Sent {
		s.ToolUses[call.Tool.Origin]++
	}
	call.Op, call.Sent = s.Sequence, true
	call.Agent.Turn.Step.Running++
	s.Ops[call.Op] = Op{Agent: call.Agent, Call: call}
	return nil
}

// land notes that a call is no longer in flight.
func (s *Session) land(call *Call) error {
	if call == nil {
		return errNoCall
	}
	if call.Op != 0 {
		delete(s.Ops, call.Op)
		call.Op = 0
		call.Agent.Turn.Step.Running--
	}
	return nil
}

func (s *Session) returnTool(call *Call, e event.ToolReturned) error {
	if err := s.land(call); err != nil {
		return err
	}
	s.withdrawApproval(call)
	call.Result = &e

	a, step := call.Agent, call.Agent.Turn.Step
	if step.open--; step.open > 0 {
		return nil
	}
	for _, c := range step.Calls {
		a.History.add(inference.Message{Role: inference.RoleTool, ToolCallID: c.ID, Text: c.Result.Text, IsError: c.Result.IsError})
	}
	a.Turn.Step, a.Turn.MayFold = nil, true
	return nil
}

func (s *Session) requestApproval(call *Call, e event.ApprovalRequested) error {
	if call == nil || call.Tool == nil || call.Approval != "" || e.ID == "" || s.Approvals[e.ID] {
		return errors.New("no such call can wait for approval under that id")
	}
	call.Approval, call.askedAt = e.ID, s.Sequence
	s.Approvals[e.ID], s.Pending[e.ID] = true, call
	s.setTimer(Timer{ApprovalTimer, call.Agent.ID, int64(call.Index)}, e.Timeout)
	return nil
}

func (s *Session) decideApproval(call *Call, e event.ApprovalDecided) error {
	if call == nil || call.Approval != e.ID {
		return errors.New("no call waits for that approval")
	}
	s.withdrawApproval(call)
	call.Approved = e.Approved
	return nil
}

func (s *Session) withdrawApproval(call *Call) {
	if call.Approval != "" {
		delete(s.Pending, call.Approval)
		delete(s.timers, Timer{ApprovalTimer, call.Agent.ID, int64(call.Index)})
		call.Approval = ""
	}
}
