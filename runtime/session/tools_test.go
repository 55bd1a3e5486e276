package session_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestToolsRunInParallelUpToTheLimit(t *testing.T) {
	tell(t, func(s *story) {
		work := scripted.NewGate()
		slow := s.tool("slow", tool.Policy{}, heldBy(work))
		s.loop("lead", once(times(20, use("slow", ""))...), slow.option)
		s.start()
		assert.Equal(s, 8, work.Waiting())

		work.Open()
		assert.EqualValues(s, 20, s.wait().Usage.ToolCalls)
		ids := map[string]bool{}
		for _, call := range slow.ran() {
			ids[call.ID] = true
			assert.Equal(s, s.session.ID(), call.Session)
			assert.Equal(s, s.agent("lead").ID, call.Agent)
		}
		assert.Len(s, ids, 20)
	})
}

func TestAToolsFailureIsTheModelsToHandle(t *testing.T) {
	tell(t, func(s *story) {
		sound := s.tool("sound", tool.Policy{}, nil)
		broken := s.tool("broken", tool.Policy{}, func(context.Context, tool.Call) (string, error) { return "", errors.New("no route") })
		buggy := s.tool("buggy", tool.Policy{}, func(context.Context, tool.Call) (string, error) { panic("nil map") })
		s.loop("lead", once(
			scripted.Call("absent", nil), scripted.Call("sound", "{"), scripted.Call("sound", "[]"), scripted.Call("sound", `{"text": 7}`),
			use("broken", ""), use("buggy", ""), use("hang", ""),
		), sound.option, broken.option, buggy.option, s.tool("hang", tool.Policy{}, s.deaf).option)

		status := s.run()
		assert.Equal(s, view.Succeeded, status.Phase)
		assert.Equal(s, 5*time.Minute, status.EndedAt.Sub(status.StartedAt))
		assert.Empty(s, sound.ran())
		for i, want := range []string{"no tool", "JSON object", "JSON object", "want string", "no route", "nil map", "outcome is unknown"} {
			assert.Contains(s, s.last("lead").Results()[i].Text, want)
			assert.True(s, s.last("lead").Results()[i].IsError)
		}
	})
}

func TestAHugeResultKeepsItsHeadAndTail(t *testing.T) {
	tell(t, func(s *story) {
		dump := s.tool("dump", tool.Policy{}, func(context.Context, tool.Call) (string, error) {
			return "head" + strings.Repeat("語", 2<<20) + "tail", nil
		})
		s.loop("lead", once(use("dump", "")), dump.option)
		s.run()

		got := s.last("lead").Results()[0].Text
		assert.LessOrEqual(s, len(got), 64<<10)
		assert.True(s, utf8.ValidString(got) && strings.HasPrefix(got, "head語") && strings.HasSuffix(got, "語tail"))
		assert.Contains(s, got, "bytes cut")
	})
}

func TestMaxCallsHoldsAcrossAgentsAndRestarts(t *testing.T) {
	tell(t, func(s *story) {
		patch := s.tool("patch", tool.Policy{MaxCalls: 3}, nil)
		s.team(scripted.Steps(scripted.Does(times(2, scripted.Start("worker", "x"))...), done), once(times(2, use("patch", ""))...), patch.option)
		s.start(interactive)
		s.restart(control.Message{Text: "again"})

		assert.Len(s, patch.ran(), 3)
		assert.Contains(s, s.last("worker").Results()[0].Text, "used up its 3 calls")
	})
}

func TestATruncatedReplyRunsNothing(t *testing.T) {
	tell(t, func(s *story) {
		write := s.tool("write", tool.Policy{}, nil)
		cut := amended(scripted.Does(use("write", "x"), scripted.Start("lead", "x")), func(r *inference.Reply) { r.Truncated = true })
		s.loop("lead", attempts(cut, done), write.option, loop.WithDelegates("lead"))

		assert.Equal(s, event.ReasonOutputTruncated, s.start(interactive).Reason)
		status := s.steer(control.Message{Text: "again"})
		assert.Equal(s, event.ReasonCompleted, status.Reason)
		assert.Zero(s, status.QuotaUsed)
		assert.Empty(s, write.ran())
	})
}

func TestCallsThatShareAnIDAreToldApart(t *testing.T) {
	tell(t, func(s *story) {
		shout := s.tool("shout", tool.Policy{}, nil)
		s.loop("lead", once(inference.ToolCall{ID: "0", Name: "shout", Arguments: `{"text": "a"}`}, inference.ToolCall{ID: "0", Name: "shout"}), shout.option)
		assert.Equal(s, view.Succeeded, s.run().Phase)

		results := s.last("lead").Results()
		assert.NotEqual(s, results[0].ToolCallID, results[1].ToolCallID)
		assert.Len(s, shout.ran(), 2)
	})
}

func TestEveryToolGetsADistinctNameThatProvidersAccept(t *testing.T) {
	tell(t, func(s *story) {
		long := strings.Repeat("x", 100)
		first := &toolServer{name: "a", tools: []tool.Definition{{Name: "get"}, {Name: "k8s.list"}, {Name: "k8s_list"}, {Name: "StartAgent"}}}
		second := &toolServer{name: "b", tools: []tool.Definition{{Name: "get"}, {Name: "9"}, {Name: long + "1"}, {Name: long + "2"}}}
		s.loop("lead", replies(func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			var calls []inference.ToolCall
			for _, name := range offered(req) {
				calls = append(calls, scripted.Call(name, nil))
			}
			return scripted.Do(calls...)
		}, done), loop.WithTools(first, second))
		s.run()

		var reached []string
		for i, spec := range s.last("lead").Tools {
			assert.Regexp(s, `^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`, spec.Name)
			assert.JSONEq(s, `{"type": "object", "properties": {}}`, string(spec.Schema))
			reached = append(reached, s.last("lead").Results()[i].Text)
		}
		assert.Equal(s, []string{"a/get", "a/k8s.list", "a/k8s_list", "a/StartAgent", "b/get", "b/9", "b/" + long + "1", "b/" + long + "2"}, reached)
		s.settle()
		assert.EqualValues(s, 1, first.released.Load())
	})
}

func TestListingIsRetriedOnlyWhileTheFaultMayPass(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done, loop.WithTools(&toolServer{name: "server", faults: []error{tool.ErrUnreachable, errors.New("it lacks the tool patch"), tool.ErrUnreachable}}))

		status := s.run()
		assert.Equal(s, event.ReasonToolUnavailable, status.Reason)
		assert.Contains(s, status.Message, "it lacks the tool patch")
		assert.Zero(s, s.calls("lead"))
		assert.Equal(s, view.Succeeded, s.run().Phase)
	})
}

func TestAToolDelegatesWithItsAgentsAuthority(t *testing.T) {
	tell(t, func(s *story) {
		ask := s.tool("ask", tool.Policy{}, func(ctx context.Context, call tool.Call) (string, error) {
			_, refusal := call.Delegates.Execute(ctx, starting("lead"))
			result, err := call.Delegates.Execute(ctx, starting("worker"))
			return fmt.Sprint(result.Response, "; ", refusal), err
		})
		s.loop("lead", once(use("ask", "")), ask.option, loop.WithDelegates("worker"))
		s.loop("worker", echo)

		assert.Equal(s, 1, s.run().QuotaUsed)
		assert.Contains(s, s.last("lead").Results()[0].Text, "re: work; you may not start")
	})
}

func TestAServersSchemaCannotHangASession(t *testing.T) {
	tell(t, func(s *story) {
		server := &toolServer{name: "server", tools: []tool.Definition{
			{Name: "doubling", Schema: []byte(`{"allOf": [{"properties": {"a": {"$ref": "#"}}}, {"properties": {"a": {"$ref": "#"}}}]}`)},
			{Name: "scale", Schema: []byte(`{"properties": {"replicas": {"minimum": 1}}}`)},
			{Name: "unreadable", Schema: []byte(`{"properties": {"a": {"pattern": "(?=x)"}}}`)},
		}}
		s.loop("lead", once(
			scripted.Call("doubling", strings.Repeat(`{"a":`, 60)+"1"+strings.Repeat("}", 60)),
			scripted.Call("scale", `{"replicas": 1e9999999}`),
			scripted.Call("unreadable", nil),
		), loop.WithTools(server))
		s.run()

		for i, want := range []string{"too long", "exponent", "server/unreadable"} {
			assert.Contains(s, s.last("lead").Results()[i].Text, want)
		}
	})
}
