package session_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

func TestAModeAddsInstructionsAndMayChangeModelAndTools(t *testing.T) {
	tell(t, func(s *story) {
		get, patch := s.tool("get_pods", tool.Policy{}, nil), s.tool("patch", tool.Policy{}, nil)
		s.team(once(scripted.Start("worker", "x", scripted.Args{"agent_mode": "strict"}), scripted.Start("worker", "x")), done,
			loop.WithInstructions("You work."), get.option, patch.option,
			loop.WithModes(loop.Mode{Name: "strict", Instructions: "Doubt it.", Tools: []string{"get_*"}, Inference: s.model("judge", once(use("patch", "x")))}))
		s.run()

		assert.Equal(s, "You work.\n\nDoubt it.", s.last("judge").System)
		assert.Equal(s, []string{"get_pods"}, offered(s.last("judge")))
		assert.Empty(s, patch.ran(), "a tool that the mode drops cannot be called")
		assert.Equal(s, "You work.", s.last("worker").System)
		assert.Equal(s, []string{"get_pods", "patch"}, offered(s.last("worker")))
	})
}

func TestARuntimeComesFromTheParentsCatalogAndIsPinned(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("worker", "x", scripted.Args{"agent_mode": "strict", "runtime": "cheap", "effort": "high"})),
			managed, loop.WithDelegates("worker"),
			loop.WithRuntimes(loop.Runtime{Delegate: "worker", Name: "cheap", Inference: s.model("mini", echo), Efforts: []string{"low", "high"}}))
		s.loop("worker", done, loop.WithModes(loop.Mode{Name: "strict", Instructions: "Doubt it.", Inference: s.model("judge", done)}))
		s.start(interactive)
		s.restart()
		id := s.agent("worker").ID

		assert.Equal(s, "re: again", s.act("lead", sending(id, "again")).Response)
		assert.Equal(s, inference.Model{Name: "mini", Effort: "high"}, s.last("mini").Model)
		assert.Equal(s, "Doubt it.", s.last("mini").System)
		assert.Zero(s, s.calls("worker")+s.calls("judge"))
		assert.Equal(s, []tool.DelegateInfo{{
			AgentID: id, Name: "worker", AgentType: "worker", State: tool.AgentIdle, Mode: "strict", Runtime: "cheap", Effort: "high",
		}}, s.act("lead", listing(id)).Agents)

		assert.Equal(s, "done", s.act("lead", starting("worker")).Response, "with none asked for, a child uses its own model")
	})
}
