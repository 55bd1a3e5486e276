package telemetry

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// outcome says how a call ended.
type outcome string

const (
	outcomeOK    outcome = "ok"
	outcomeError outcome = "error"
	// outcomeAborted is for a call that was cut off, by a cancel or a restart for instance.
	outcomeAborted outcome = "aborted"
)

type callKind int

const (
	modelCall callKind = iota
	toolCall
	// approvalWait is the time that a tool call waits for a person.
	approvalWait
)

// call is the time between two records of an agent.
type call struct {
	kind callKind
	// name is the model's or the tool's.
	name   string
	hustle bool
	// sequence is that of the first record.
	sequence   int64
	start, end time.Time
	outcome    outcome
	usage      inference.Usage
}

// slot holds one call at a time. An agent has a slot for its turn's model calls,
// one for each hustle, and one for each tool call of its step.
type slot struct {
	agent identity.AgentID
	tool  bool
	index int64
}

// calls holds those that are open.
type calls map[slot]call

// apply returns the call that a record ends, if any.
func (c calls) apply(r event.Record) (ended call, ok bool) {
	model := func(hustle int64) slot { return slot{agent: r.Agent, index: hustle} }
	tool := func(index int) slot { return slot{agent: r.Agent, tool: true, index: int64(index)} }
	begin := func(at slot, kind callKind, name string) {
		c[at] = call{kind: kind, name: name, hustle: !at.tool && at.index != 0, sequence: r.Sequence, start: r.Time}
	}
	end := func(at slot, how outcome, usage inference.Usage) {
		if ended, ok = c[at]; ok {
			delete(c, at)
			ended.end, ended.outcome, ended.usage = r.Time, how, usage
		}
	}

	var free inference.Usage
	switch e := r.Event.(type) {
	case event.ModelCalled:
		begin(model(0), modelCall, e.Model)
	case event.HustleCalled:
		begin(model(e.Hustle), modelCall, e.Model)
	case event.ToolCalled:
		begin(tool(e.Call), toolCall, e.Tool)
	case event.ApprovalRequested:
		begin(tool(e.Call), approvalWait, e.Tool)
	case event.ModelReplied:
		end(model(0), outcomeOK, e.Usage)
	case event.HustleEnded:
		end(model(e.Hustle), errorIf(e.Failure != ""), e.Usage)
	case event.AttemptFailed:
		end(model(e.Hustle), outcomeError, free)
	case event.AttemptLost:
		end(model(e.Hustle), outcomeAborted, free)
	case event.TurnEnded:
		end(model(0), cutOffBy(e.Reason), free)
	case event.ToolReturned:
		end(tool(e.Call), errorIf(e.IsError), free)
	case event.ToolLost:
		end(tool(e.Call), outcomeAborted, free)
	case event.ApprovalDecided:
		end(tool(e.Call), outcomeOK, free)
	}
	return ended, ok
}

func errorIf(failed bool) outcome {
	if failed {
		return outcomeError
	}
	return outcomeOK
}

// cutOffBy is the outcome of a model call that was open when its turn ended.
func cutOffBy(reason event.Reason) outcome {
	if reason == event.ReasonModelError || reason == event.ReasonContextOverflow {
		return outcomeError
	}
	return outcomeAborted
}
