package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestAWaitingStartBringsTheChildsAnswer(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "count", scripted.Args{"name": "counter"})), echo)
		status := s.run()

		child := s.agent("counter")
		assert.JSONEq(s, fmt.Sprintf(`{"agent_id": %q, "name": "counter", "state": "idle", "delivery_status": "queued",
			"response_status": "completed", "response": "re: count"}`, child.ID), s.last("lead").Results()[0].Text)
		assert.False(s, s.last("lead").Results()[0].IsError)
		assert.Equal(s, uuid.Version(7), uuid.MustParse(string(child.ID)).Version())
		assert.Equal(s, s.agent("lead").ID, child.Parent)
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, "done", status.Output)
		assert.Equal(s, 1, status.QuotaUsed)
		assert.Equal(s, 1, status.DepthReached)
		assert.EqualValues(s, 3, status.Usage.ModelCalls)
	})
}

func TestChildrenRunInParallelAndSeeOnlyTheirOwn(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("worker", "a"), scripted.Start("worker", "b"), scripted.Start("worker", "c")),
			loop.WithDelegates("worker"), loop.WithInstructions("You lead."), loop.WithLimits(loop.Limits{ParallelToolCalls: 1}))
		s.loop("worker", byInput(map[string]scripted.Script{
			"a": takes(3*time.Second, echo), "b": takes(2*time.Second, echo), "c": takes(time.Second, echo),
		}), loop.WithInstructions("You work."))
		status := s.run()

		assert.Equal(s, 3*time.Second, status.EndedAt.Sub(status.StartedAt))
		assert.Equal(s, []string{"re: a", "re: b", "re: c"}, s.last("lead").Responses())
		assert.Len(s, s.last("lead").AgentIDs(), 3)
		for _, req := range s.models["worker"].Requests() {
			assert.Equal(s, "You work.", req.System)
			assert.Len(s, req.Messages, 1)
		}
	})
}

func TestAMessageContinuesAChildsHistory(t *testing.T) {
	tell(t, func(s *story) {
		s.team(replies(
			scripted.Does(scripted.Start("worker", "first")),
			toChild(func(id string) inference.ToolCall { return scripted.Send(id, "second") }),
			done,
		), echo)

		assert.Equal(s, 1, s.run().QuotaUsed)
		assert.Equal(s, []string{"first", "second"}, s.inputs("worker"))
		assert.Equal(s, []string{"re: second"}, s.last("lead").Responses())
	})
}

func TestToolsAreOfferedByStyleAndLevel(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("sync", "x"), scripted.Start("leaf", "x")), managed, loop.WithDelegates("sync", "leaf"))
		s.loop("sync", once(scripted.Start("last", "x")), loop.WithDelegates("last"))
		s.loop("last", done, managed, loop.WithDelegates("leaf"))
		s.loop("leaf", done, managed)
		s.run()

		assert.ElementsMatch(s, []string{"StartAgent", "MessageAgent", "ListAgents", "StopAgent"}, offered(s.last("lead")))
		assert.Equal(s, []string{"StartAgent"}, offered(s.last("sync")))
		assert.Empty(s, offered(s.last("last")))
		assert.Empty(s, offered(s.last("leaf")))
	})
}

func TestToolSchemasAreFlatAndListOnlyWhatIsPermitted(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done, managed, loop.WithDelegates("worker"),
			loop.WithRuntimes(loop.Runtime{Delegate: "worker", Name: "cheap", Inference: s.model("mini", done), Efforts: []string{"low"}}))
		s.loop("worker", done, loop.WithDescription("Does the work."), loop.WithDelegates("hidden"),
			loop.WithModes(loop.Mode{Name: "strict", Description: "Finds fault."}))
		s.loop("hidden", done)
		s.run()

		required, optional := map[string][]string{}, map[string][]string{}
		for _, spec := range s.last("lead").Tools {
			var schema struct {
				Required   []string
				Properties map[string]struct {
					Type string
					Enum []string
				}
			}
			require.NoError(s, json.Unmarshal(spec.Schema, &schema))
			required[spec.Name] = schema.Required
			for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
				assert.Contains(s, []string{"string", "boolean", "integer"}, schema.Properties[name].Type)
				if !slices.Contains(schema.Required, name) {
					optional[spec.Name] = append(optional[spec.Name], name)
				}
			}
			if spec.Name == tool.StartAgent {
				assert.Equal(s, []string{"worker"}, schema.Properties["agent_type"].Enum)
				assert.Regexp(s, `(?s)worker.*Does the work.*strict.*Finds fault.*cheap.*low`, spec.Description)
				assert.NotContains(s, spec.Description, "hidden")
			}
		}
		assert.Equal(s, map[string][]string{
			"StartAgent": {"agent_type", "instructions"}, "MessageAgent": {"agent_id", "message"}, "ListAgents": nil, "StopAgent": {"agent_id"},
		}, required)
		assert.Equal(s, map[string][]string{
			"StartAgent":   {"agent_mode", "effort", "name", "runtime", "timeout_seconds", "wait_for_response"},
			"MessageAgent": {"timeout_seconds", "wait_for_response"}, "ListAgents": {"after", "agent_id"}, "StopAgent": {"close"},
		}, optional)
	})
}

func TestEmptyOptionalFieldsMeanAbsent(t *testing.T) {
	tell(t, func(s *story) {
		nulls, blanks := scripted.Args{}, scripted.Args{}
		for _, field := range []string{"name", "wait_for_response", "timeout_seconds", "agent_mode", "runtime", "effort"} {
			nulls[field], blanks[field] = nil, ""
		}
		s.team(once(
			scripted.Start("worker", "a", nulls),
			scripted.Start("worker", "b", blanks),
			scripted.Start("worker", "c", scripted.Args{"timeout_seconds": 0}),
		), takes(time.Minute, echo))
		s.run()

		assert.Equal(s, []string{"re: a", "re: b", "re: c"}, s.last("lead").Responses())
	})
}

func TestAChildThatStopsEarlyFailsInPlainWords(t *testing.T) {
	for cause, worker := range map[string]scripted.Script{
		"steps":         scripted.Does(scripted.Call("nothing", nil)),
		"output tokens": amended(scripted.Says("half an ans"), func(r *inference.Reply) { r.Truncated = true }),
		"no answer":     scripted.Says(" \n"),
		"bad key":       fails(inference.Rejected, "bad key"),
		"a bug":         func(context.Context, scripted.Request) (inference.Reply, error) { panic("a bug") },
	} {
		t.Run(cause, func(t *testing.T) {
			tell(t, func(s *story) {
				s.team(once(scripted.Start("worker", "x")), worker, loop.WithLimits(loop.Limits{Steps: 2}))
				assert.Equal(s, view.Succeeded, s.run().Phase)

				got := s.outcomes("lead")[0]
				assert.Equal(s, "failed", got.ResponseStatus)
				assert.Contains(s, got.Response, cause)
				assert.True(s, got.Flagged)
				assert.Equal(s, s.agent("worker").ID, got.AgentID)
				assert.Equal(s, tool.ResponseFailed, s.agent("worker").Outcome)
			})
		})
	}
}

func TestAHugeAnswerIsCutForTheParentAndKeptWhole(t *testing.T) {
	for name, piece := range map[string]string{"wide characters": "語", "escapes": "\"\x01é"} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				answer := strings.Repeat(piece, 300<<10/len(piece))
				s.team(once(scripted.Start("worker", "x")), scripted.Says(answer))
				s.run()

				got := s.outcomes("lead")[0]
				assert.True(s, got.Truncated)
				assert.True(s, strings.HasPrefix(answer, got.Response), "the cut splits a character")
				assert.InDelta(s, 255<<10, len(s.last("lead").Results()[0].Text), 1<<10)
				assert.Len(s, s.agent("worker").Answer, len(answer))
			})
		})
	}
}

func TestAListGivesDirectChildrenInPages(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(times(260, scripted.Start("worker", "x", background))...), hangs)
		s.limit(2, 300)
		children := s.start().Children()

		first := s.act("lead", listing(""))
		require.Len(s, first.Agents, 256)
		assert.True(s, first.Truncated)
		rest := s.act("lead", tool.DelegateRequest{Operation: tool.DelegateStatus, After: first.Agents[255].AgentID})
		require.Len(s, rest.Agents, 4)
		assert.False(s, rest.Truncated)
		for i, info := range slices.Concat(first.Agents, rest.Agents) {
			assert.Equal(s, children[i].ID, info.AgentID)
		}
	})
}

func TestListAndStopResultsHaveTheirFields(t *testing.T) {
	tell(t, func(s *story) {
		s.hierarchy(replies(
			scripted.Does(scripted.Call(tool.ListAgents, ""), scripted.Start("middle", "x")),
			scripted.Does(scripted.Call(tool.ListAgents, nil)),
			toChild(scripted.Close),
			done,
		), once(scripted.Start("worker", "x")), done)
		s.run()

		id, results := s.agent("middle").ID, s.saw("lead", inference.RoleTool)
		assert.JSONEq(s, `{"agents": [], "truncated": false}`, results[0].Text)
		assert.JSONEq(s, fmt.Sprintf(`{"truncated": false, "agents": [
			{"agent_id": %q, "name": "middle", "agent_type": "middle", "state": "idle", "queued_messages": 0}]}`, id), results[2].Text)
		assert.JSONEq(s, fmt.Sprintf(`{"agent_id": %q, "previous_state": "idle", "state": "unavailable"}`, id), results[3].Text)
	})
}

func TestRunReportsAnythingButSuccessAsAnError(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", tool.Policy{Approval: tool.ApprovalAlways}, nil)
		s.loop("lead", byInput(map[string]scripted.Script{
			"fail": fails(inference.Rejected, "bad key"), "patch": scripted.Does(use("patch", "")),
		}), patch.option)

		for input, want := range map[string]string{"fail": "ModelError", "patch": "needs an approval", " ": "no input"} {
			_, err := s.rig().Run(s.Context(), input)
			assert.ErrorContains(s, err, want)
		}
		status, err := s.rig().Run(s.Context(), "hello")
		require.NoError(s, err)
		assert.Equal(s, "re: hello", status.Output)
	})
}
