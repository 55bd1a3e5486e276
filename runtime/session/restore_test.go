package session_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestASessionSurvivesTheLossOfAnyCommit(t *testing.T) {
	for _, lands := range []bool{false, true} {
		t.Run(fmt.Sprintf("lands=%t", lands), func(t *testing.T) {
			tell(t, func(s *story) {
				read, write := s.tool("read", tool.Policy{Idempotent: true}, nil), s.tool("write", tool.Policy{}, nil)
				s.hierarchy(replies(
					scripted.Does(scripted.Start("middle", "x")),
					toChild(func(id string) inference.ToolCall { return scripted.Send(id, "more", background) }),
					scripted.Says("waiting"),
					done,
				), replies(
					scripted.Does(scripted.Start("worker", "x", background)),
					scripted.Says("on it"),
					takes(time.Second, done),
				), takes(time.Second, once(use("read", "a"), use("write", "b"))), read.option, write.option)
				s.store.lands.Store(lands)

				for commit := int32(1); ; commit++ {
					s.store.appends.Store(0)
					s.store.failAt.Store(commit)
					s.adopt(s.rig().Start(s.Context(), session.Config{Input: "go"}))
					if _, err := s.session.Wait(s.Context()); err == nil {
						require.Greater(s, commit, int32(10))
						break
					}
					s.restore()

					status := s.wait()
					require.Equal(s, view.Succeeded, status.Phase, "commit %d: %s", commit, status.Message)
					assert.Equal(s, "done", status.Output)
					assert.Equal(s, 2, status.QuotaUsed)
					assert.Len(s, events[event.ModelReplied](s), 10, "commit %d", commit)
					assert.Len(s, s.handBacks("lead"), 1)
					assert.Len(s, s.handBacks("middle"), 1)
					assert.Equal(s, "A", s.last("worker").Results()[0].Text)
					replayed, err := session.Inspect(s.Context(), s.store, s.session.ID())
					require.NoError(s, err)
					assert.Equal(s, status, replayed)
				}

				written := map[identity.SessionID]bool{}
				for _, call := range write.ran() {
					assert.False(s, written[call.Session], "a write was sent twice")
					written[call.Session] = true
				}
			})
		})
	}
}

func TestARestoreRepeatsOnlyWhatIsSafe(t *testing.T) {
	tell(t, func(s *story) {
		work := scripted.NewGate()
		quick, read, write := s.tool("quick", tool.Policy{}, nil), s.tool("read", tool.Policy{Idempotent: true, MaxCalls: 1}, heldBy(work)), s.tool("write", tool.Policy{}, heldBy(work))
		s.loop("lead", once(use("quick", "a"), use("read", ""), use("write", "")), quick.option, read.option, write.option)
		s.start()
		s.restart()
		work.Open()
		s.wait()

		assert.Len(s, quick.ran(), 1)
		assert.Len(s, write.ran(), 1)
		require.Len(s, read.ran(), 2)
		assert.Equal(s, read.ran()[0].ID, read.ran()[1].ID)
		assert.Equal(s, 2, s.calls("lead"))
		results := s.last("lead").Results()
		assert.Equal(s, "A", results[0].Text)
		assert.Equal(s, "passed", results[1].Text)
		assert.Contains(s, results[2].Text, "outcome is unknown")
		assert.True(s, results[2].IsError)
	})
}

func TestACallInFlightIsSentAgainUnchanged(t *testing.T) {
	tell(t, func(s *story) {
		server := &toolServer{name: "server", tools: []tool.Definition{{Name: "get", Description: "<old>", Schema: []byte(`{ "title": "a & b" }`)}}}
		signed := amended(scripted.Does(use("get", "")), func(r *inference.Reply) { r.Message.Opaque = `{"signature": "<a+b>"}` })
		s.loop("lead", replies(signed, hangs), loop.WithInstructions("You lead."), loop.WithTools(server))
		s.start()
		want := s.last("lead")

		server.tools = []tool.Definition{{Name: "new"}}
		s.restart()
		assert.Equal(s, 3, s.calls("lead"))
		assert.Equal(s, want, s.last("lead"))
	})
}

func TestQueuesAndTimersSurviveARestart(t *testing.T) {
	tell(t, func(s *story) {
		s.team(once(scripted.Start("worker", "stuck", background, scripted.Args{"timeout_seconds": 60})), byInput(map[string]scripted.Script{"stuck": hangs}))
		s.start()
		s.act("lead", detached(sending(s.agent("worker").ID, "next")))
		s.pass(45 * time.Second)
		s.restart()

		status := s.wait()
		assert.Equal(s, time.Minute, status.EndedAt.Sub(status.StartedAt))
		got := s.handBacks("lead")
		require.Len(s, got, 2)
		assert.Equal(s, "timed_out", got[0].ResponseStatus)
		assert.Equal(s, "re: next", got[1].Response)
	})
}

func TestTheAnswerForACallerLostInACrashIsHandedBack(t *testing.T) {
	tell(t, func(s *story) {
		s.team(done, takes(time.Minute, echo))
		s.start(interactive)
		lead, refused := s.controller("lead"), make(chan error)
		go func() {
			_, err := lead.Execute(s.Context(), starting("worker"))
			refused <- err
		}()
		s.settle()
		s.restart()
		s.wait()

		assert.Error(s, <-refused)
		assert.Len(s, s.handBacks("lead"), 1)
	})
}

func TestChildrenWhoseDefinitionsChangedBecomeTombstones(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", once(scripted.Start("middle", "x")), loop.WithDelegates("middle", "kept"))
		s.loop("kept", hangs)
		s.loop("middle", once(scripted.Start("gone", "x"), scripted.Start("kept", "x"), scripted.Start("kept", "x", scripted.Args{"name": "cheap", "runtime": "cheap"})),
			loop.WithDelegates("gone", "kept"), loop.WithRuntimes(loop.Runtime{Delegate: "kept", Name: "cheap", Inference: s.model("mini", hangs)}))
		s.loop("gone", hangs)
		s.start()

		s.loops = s.loops[:3]
		s.loop("middle", done)
		assert.Equal(s, view.Succeeded, s.restart().Phase)
		assert.Equal(s, "interrupted", s.outcomes("lead")[0].ResponseStatus)
		for name, want := range map[string]event.CloseReason{
			"middle": "DefinitionChanged", "gone": "DefinitionChanged", "cheap": "RuntimeUnavailable", "kept": "AncestorClosed",
		} {
			assert.Equal(s, want, s.agent(name).Tombstone.Reason, name)
		}
	})
}

func TestAChangedPrimerRefusesTheRestore(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", takes(time.Second, done))
		s.start()

		s.loop("lead", done, loop.WithInstructions("Changed."))
		_, err := s.rig().Restore(s.Context(), session.Config{ID: s.session.ID()})
		assert.ErrorIs(s, err, session.ErrPrimerChanged)
		assert.Equal(s, view.Succeeded, s.wait().Phase, "the refused restore fenced nobody")
	})
}

func TestTheOriginSaysHowToDefineTheRigAgain(t *testing.T) {
	tell(t, func(s *story) {
		s.loop("lead", done)
		s.with(rig.WithSource("kind: Rig"))
		s.run()

		origin, err := session.ReadOrigin(s.Context(), s.store, s.session.ID())
		require.NoError(s, err)
		assert.Equal(s, "kind: Rig", origin.Source)
		assert.Equal(s, s.rig().Revision(), origin.Revision)
	})
}

func TestInvalidTextReadsTheSameAfterARestore(t *testing.T) {
	tell(t, func(s *story) {
		const bad = "a\xff\x00\r\n\u2028b"
		odd := s.tool("odd", tool.Policy{}, func(context.Context, tool.Call) (string, error) { return bad, nil })
		s.loop("lead", replies(scripted.Does(use("odd", ""), scripted.Call(bad, bad)), scripted.Says(bad), hangs), odd.option, loop.WithInstructions(bad))
		s.open(session.Config{Input: bad, Controls: []control.Control{interactive}})
		s.steer(control.Message{ID: bad, Text: bad})
		want := s.last("lead")

		assert.Len(s, s.restart(control.Message{ID: bad, Text: bad}).AcceptedMessages, 1)
		assert.Equal(s, want, s.last("lead"))
	})
}
