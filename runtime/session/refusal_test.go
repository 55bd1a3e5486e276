package session_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Each request breaks its own rule and as many later ones as it can, so the table
// pins the order of the checks too.
func TestRefusalsComeInOrderAndChangeNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(
			scripted.Start("sync", "x"),
			scripted.Start("worker", "x", scripted.Args{"name": "closed"}),
			scripted.Start("worker", "x"),
		), managed, loop.WithDelegates("sync", "worker"),
			loop.WithRuntimes(loop.Runtime{Delegate: "worker", Name: "cheap", Inference: s.model("mini", done), Efforts: []string{"low"}}))
		s.loop("sync", once(scripted.Start("deep", "x")), loop.WithDelegates("deep"))
		s.loop("deep", done, loop.WithDelegates("worker"))
		s.loop("worker", done, loop.WithModes(loop.Mode{Name: "strict"}))
		s.limit(3, 4)
		s.start(interactive)
		closed := s.agent("closed").ID
		s.act("lead", closing(closed))
		before := s.settle()
		require.Equal(s, 4, before.QuotaUsed)

		type request = tool.DelegateRequest
		start := func(agent identity.AgentName, mode, runtime, effort string) request {
			return request{Operation: tool.DelegateStart, Message: "x", Agent: agent, Mode: mode, Runtime: tool.DelegateRuntime{Name: runtime, Effort: effort}}
		}
		want := map[tool.DelegateErrorKind]int64{}
		for i, tt := range []struct {
			caller string
			req    request
			want   tool.DelegateErrorKind
		}{
			{"sync", request{Operation: "promote"}, tool.DelegateUnknownOperation},
			{"lead", request{}, tool.DelegateUnknownOperation},
			{"sync", request{Operation: tool.DelegateStart, Background: true}, tool.DelegateActionUnavailable},
			{"sync", sending("", ""), tool.DelegateActionUnavailable},
			{"sync", stopping(s.agent("deep").ID), tool.DelegateActionUnavailable},
			{"sync", listing(""), tool.DelegateActionUnavailable},
			{"lead", request{Operation: tool.DelegateStart, Message: " \n"}, tool.DelegateInvalidArguments},
			{"lead", request{Operation: tool.DelegateStart, Message: strings.Repeat("x", 192<<10+1)}, tool.DelegateInvalidArguments},
			{"lead", request{Operation: tool.DelegateStart, Message: "x", Name: strings.Repeat("x", 257)}, tool.DelegateInvalidArguments},
			{"lead", request{Operation: tool.DelegateStart, Message: "x", Timeout: 86401 * time.Second}, tool.DelegateInvalidArguments},
			{"lead", request{Operation: tool.DelegateSend, Message: "x", Timeout: -1}, tool.DelegateInvalidArguments},
			{"lead", sending("", ""), tool.DelegateInvalidArguments},
			{"lead", start("", "odd", "odd", ""), tool.DelegateUnknownAgent},
			{"lead", start("deep", "odd", "odd", ""), tool.DelegateUnauthorizedAgent},
			{"lead", start("lead", "", "", ""), tool.DelegateUnauthorizedAgent},
			{"lead", start(identity.AgentName(strings.Repeat("x", 1<<20)), "", "", ""), tool.DelegateUnauthorizedAgent},
			{"worker", start("worker", "", "", ""), tool.DelegateUnauthorizedAgent},
			{"lead", start("worker", "odd", "odd", ""), tool.DelegateUnknownMode},
			{"lead", start("sync", "strict", "", ""), tool.DelegateUnknownMode},
			{"lead", start("sync", "", "cheap", ""), tool.DelegateRuntimeUnavailable},
			{"lead", start("sync", "", "", "low"), tool.DelegateRuntimeUnavailable},
			{"deep", start("worker", "", "cheap", ""), tool.DelegateRuntimeUnavailable},
			{"lead", start("worker", "strict", "odd", ""), tool.DelegateRuntimeInvalid},
			{"lead", start("worker", "", "cheap", "high"), tool.DelegateRuntimeInvalid},
			{"lead", sending("", "x"), tool.DelegateMissingDelegateID},
			{"lead", stopping(""), tool.DelegateMissingDelegateID},
			{"lead", sending("made-up", "x"), tool.DelegateNotOwned},
			{"lead", sending(closed, "x"), tool.DelegateClosed},
			{"lead", stopping(closed), tool.DelegateClosed},
			{"lead", closing(closed), tool.DelegateClosed},
			{"deep", start("worker", "", "", ""), tool.DelegateDepthExceeded},
			{"lead", start("worker", "strict", "cheap", "low"), tool.DelegateQuotaExceeded},
			{"lead", request{
				Operation: tool.DelegateStart, Agent: "worker", Message: strings.Repeat("x", 192<<10), Name: strings.Repeat("x", 256), Timeout: 86400 * time.Second,
			}, tool.DelegateQuotaExceeded},
		} {
			refusal := s.refusal(tt.caller, tt.req)
			assert.Equal(s, tt.want, refusal.Kind, "row %d", i)
			assert.Less(s, len(refusal.Message), 512)
			if tt.want == tool.DelegateRuntimeUnavailable || tt.want == tool.DelegateRuntimeInvalid {
				assert.EqualError(s, refusal, "runtime selection is unavailable")
			}
			want[tt.want]++
		}

		after := s.settle()
		assert.Equal(s, want, after.Refusals)
		assert.Equal(s, before.Usage, after.Usage)
		assert.Equal(s, 4, after.QuotaUsed)
		assert.Len(s, events[event.LoopStarted](s), 5)
	})
}

func TestRefusedStartsLeaveTheQuotaWhole(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(
			scripted.Call(tool.StartAgent, `{"agent_type": "worker", "instr`),
			scripted.Call(tool.StartAgent, `["worker"]`),
			scripted.Call(tool.StartAgent, `null`),
			scripted.Start("worker", "x", scripted.Args{"wait_for_response": "no"}),
			scripted.Start("worker", "x", scripted.Args{"timeout_seconds": 1e300}),
			scripted.Start("worker", "x", scripted.Args{"timeout_seconds": -5}),
			scripted.Call(tool.StartAgent, scripted.Args{"instructions": "x"}),
			scripted.Start("nobody", "x"),
			scripted.Start("worker", "x", scripted.Args{"agent_mode": "odd"}),
			scripted.Start("worker", "x", scripted.Args{"runtime": "odd"}),
			scripted.Send("made-up", "x"),
			scripted.Start("worker", "at last"),
		), echo)
		s.limit(2, 1)
		assert.Equal(s, view.Succeeded, s.run().Phase)

		var kinds []string
		for _, got := range s.outcomes("lead")[:11] {
			kinds = append(kinds, strings.TrimPrefix(got.Error, "Delegate"))
			assert.True(s, got.Flagged)
			assert.NotEmpty(s, got.Message)
		}
		assert.Equal(s, append(slices.Repeat([]string{"InvalidArguments"}, 6),
			"UnknownAgent", "UnauthorizedAgent", "UnknownMode", "RuntimeUnavailable", "NotOwned"), kinds)
		assert.Equal(s, []string{"re: at last"}, s.last("lead").Responses())
	})
}

func TestAToolThatWasNotOfferedStillGetsItsRefusal(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("lead", "x"), scripted.Start("lead", "x", background), scripted.Call(tool.StopAgent, "{"), scripted.Call(tool.ListAgents, nil)))

		assert.Equal(s, map[tool.DelegateErrorKind]int64{tool.DelegateUnauthorizedAgent: 1, tool.DelegateActionUnavailable: 3}, s.run().Refusals)
	})
}

func TestEveryStrangerIsRefusedInTheSameWords(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("middle", "x"), scripted.Start("middle", "x", scripted.Args{"name": "sibling"})), managed, loop.WithDelegates("middle"))
		s.loop("middle", once(scripted.Start("worker", "x")), managed, loop.WithDelegates("worker"))
		s.loop("worker", done)
		s.start(interactive)
		elsewhere := s.agent("worker").ID
		s.start(interactive)
		s.act("lead", closing(s.agent("sibling").ID))

		want := s.refusal("lead", listing(s.agent("worker").ID))
		assert.Equal(s, tool.DelegateNotOwned, want.Kind)
		for _, id := range []identity.AgentID{s.agent("middle").ID, s.agent("sibling").ID, s.agent("lead").ID, elsewhere, "not an id"} {
			for _, req := range []tool.DelegateRequest{sending(id, "x"), stopping(id), closing(id), listing(id)} {
				assert.Equal(s, want, s.refusal("middle", req))
			}
		}
	})
}

func TestASessionThatTakesNoWorkSaysSo(t *testing.T) {
	for name, end := range map[string]func(*story){
		"ended":  func(s *story) { s.steer(control.Cancel{}) },
		"closed": (*story).crash,
		"closing": func(s *story) {
			go s.session.Close(s.Context())
			s.settle()
		},
		"faulted": func(s *story) { s.store.down.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				s.loop("lead", hangs, loop.WithDelegates("lead"))
				s.start()
				lead := s.controller("lead")
				end(s)

				for want, req := range map[tool.DelegateErrorKind]tool.DelegateRequest{
					tool.DelegateUnknownOperation:   {},
					tool.DelegateActionUnavailable:  listing(""),
					tool.DelegateSessionUnavailable: {Operation: tool.DelegateStart},
				} {
					_, err := lead.Execute(s.Context(), req)
					var refusal *tool.DelegateError
					require.ErrorAs(s, err, &refusal)
					assert.Equal(s, want, refusal.Kind)
				}
			})
		})
	}
}

func TestAnInterruptedToolCannotStartMoreWork(t *testing.T) {
	tell(t, func(s *story) {
		var late error
		spawn := s.tool("spawn", tool.Policy{}, func(ctx context.Context, call tool.Call) (string, error) {
			<-ctx.Done()
			_, late = call.Delegates.Execute(ctx, starting("worker"))
			return "", late
		})
		s.team(once(scripted.Start("worker", "x", background)), once(use("spawn", "")), spawn.option, loop.WithDelegates("worker"))
		s.start(interactive)
		s.act("lead", stopping(s.agent("worker").ID))

		assert.Equal(s, 1, s.settle().QuotaUsed)
		var refusal *tool.DelegateError
		require.ErrorAs(s, late, &refusal)
		assert.Equal(s, tool.DelegateInterruptPending, refusal.Kind)
	})
}

func TestACallerWhoHasGivenUpStartsNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, done)
		s.start(interactive)

		_, err := s.controller("lead").Execute(ended(), starting("worker"))
		assert.ErrorIs(s, err, context.Canceled)
		assert.ErrorIs(s, s.session.Steer(ended(), control.Cancel{}), context.Canceled)
		assert.Zero(s, s.settle().QuotaUsed)
		assert.Equal(s, view.Idle, s.settle().Phase)
	})
}
