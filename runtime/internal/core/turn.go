package core

import (
	"fmt"
	"strings"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// maxRepairs is how often in a turn a model may mend an answer that breaks the
// output schema.
const maxRepairs = 2

// takeNextInput moves an agent that is between turns.
func (b *Batch) takeNextInput(a *state.Agent) {
	// While it has work of its own outstanding, a later answer may be the real one.
	if a.Owed == 0 {
		b.resolve(a, taken(a.Requests), a.Last)
	}
	if len(a.Queue) == 0 {
		return
	}
	// Hand-backs that wait together share a turn, which saves a model call for each.
	n := 1
	for n < len(a.Queue) && a.Queue[0].HandBack != 0 && a.Queue[n].HandBack != 0 {
		n++
	}
	b.emit(a, event.TurnStarted{Inputs: ids(a.Queue[:n]), Timeout: b.loop(a).Remote().Timeout})
}

func ids(inputs []*state.Input) []int64 {
	list := make([]int64, len(inputs))
	for i, input := range inputs {
		list[i] = input.ID
	}
	return list
}

// judgeAnswer ends a turn whose last reply called no tool, or asks for a repair.
func (b *Batch) judgeAnswer(a *state.Agent, reply string) {
	if text.Blank(reply) {
		b.failTurn(a, event.ReasonEmptyOutput, fmt.Sprintf("%s ended its turn with no answer; check its instructions and its model", a.Start.Loop))
		return
	}
	definition, ended := b.loop(a), event.TurnEnded{Reason: event.ReasonCompleted}
	if definition.OutputSchema() != "" {
		if inner, fenced := unfence(reply); fenced {
			reply, ended.Answer = inner, inner
		}
	}
	switch err := definition.CheckOutput(reply); {
	case err == nil:
		b.endTurn(a, ended)
	case a.Turn.Repairs < maxRepairs:
		b.emit(a, event.OutputRejected{Feedback: "Your answer does not follow the output schema: " + brief(err.Error()) + "\nReply again, with the JSON alone."})
	default:
		b.failTurn(a, event.ReasonOutputInvalid, fmt.Sprintf("the answer of %s breaks its output schema after %d repairs: %v", a.Start.Loop, maxRepairs, err))
	}
}

// unfence takes JSON out of the Markdown code block that models like to put it in.
func unfence(reply string) (string, bool) {
	inner, opens := strings.CutPrefix(strings.TrimSpace(reply), "```")
	inner, closes := strings.CutSuffix(inner, "```")
	return strings.TrimSpace(strings.TrimPrefix(inner, "json")), opens && closes
}

func (b *Batch) failTurn(a *state.Agent, reason event.Reason, cause string) {
	b.endTurn(a, event.TurnEnded{Reason: reason, Cause: brief(cause)})
}

func (b *Batch) endTurn(a *state.Agent, ended event.TurnEnded) {
	if a.DeliveryInDoubt() {
		b.cancelForeign(a, &a.Remote) // The message may have set a waiting task going again.
	}
	b.emit(a, ended)
	failed := ended.Reason != event.ReasonCompleted && ended.Reason != event.ReasonInterrupted
	if failed && a.Parent == nil && !b.s.Interactive {
		b.decideEnd(ended.Reason, ended.Cause)
	}
}
