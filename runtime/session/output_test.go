package session_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/view"
)

var verdictSchema = loop.WithOutputSchema([]byte(`{"type": "object", "required": ["ok"], "properties": {"ok": {"type": "boolean"}}}`))

func TestAnAnswerThatBreaksTheSchemaIsRepaired(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", replies(scripted.Says("Looks fine!"), scripted.Says(`{"ok": "yes"}`), scripted.Says("```json\r\n{\"ok\": true}\r\n```\n")), verdictSchema)

		assert.Equal(s, `{"ok": true}`, s.run().Output)
		assert.Contains(s, s.last("lead").System, `"required":["ok"]`)
		assert.Contains(s, s.last("lead").Input(), "at '/ok': got string, want boolean")
	})
}

func TestRepairsAreBoundedAcrossRestarts(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", takes(time.Second, scripted.Says("{}")), verdictSchema)
		s.start()
		s.pass(2 * time.Second)
		s.restart()

		status := s.wait()
		assert.Equal(s, view.Failed, status.Phase)
		assert.Equal(s, event.ReasonOutputInvalid, status.Reason)
		assert.Empty(s, status.Output)
		assert.Len(s, events[event.ModelReplied](s), 3)
	})
}

func TestAChildsInvalidOutputIsAFailureToItsParent(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "x")), scripted.Says("{}"), verdictSchema)

		assert.Equal(s, view.Succeeded, s.run().Phase)
		assert.Equal(s, "failed", s.outcomes("lead")[0].ResponseStatus)
		assert.Contains(s, s.outcomes("lead")[0].Response, "missing property 'ok'")
	})
}

func TestAnEmptyAnswerIsNoSuccess(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", scripted.Says(""))
		assert.Equal(s, event.ReasonEmptyOutput, s.run().Reason)
	})
}
