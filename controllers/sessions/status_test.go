package sessions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestStatusShowsTheAnswerTheChildrenAndATombstone(t *testing.T) {
	t.Parallel()
	m := newTeam(t, scripted.Steps(
		scripted.Does(scripted.Start("worker", "A.", scripted.Args{"name": "first\x1b[2J"}), scripted.Start("worker", "B."), scripted.Start("stranger", "C.")),
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			return scripted.Do(scripted.Close(req.AgentIDs()[1]))
		},
		scripted.Says("Done."),
	), worked)
	m.start("s", "limits: {quota: 8}")

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, "Done.", status.Output)
	assert.Equal(t, v1alpha1.QuotaStatus{Limit: 8, Used: 2}, status.Quota)
	assert.Equal(t, v1alpha1.DepthStatus{Limit: 3, Reached: 1}, status.Depth)
	assert.Equal(t, map[string]int64{"DelegateUnauthorizedAgent": 1}, status.Refusals)
	assert.EqualValues(t, 5, status.Usage.ModelCalls)
	assert.EqualValues(t, 4, status.Usage.ToolCalls)
	assert.Positive(t, status.Usage.InputTokens)
	assert.Equal(t, cluster.Store().ID(), status.Journal.StoreID)
	require.Len(t, status.Children, 2)
	first, second := status.Children[0], status.Children[1]
	assert.Equal(t, v1alpha1.Child{ID: first.ID, ParentID: second.ParentID, Name: "first [2J", Loop: "worker", Depth: 1, State: "idle", Outcome: "completed"}, first)
	assert.Equal(t, "unavailable", second.State)
	require.Len(t, status.Tombstones, 1)
	assert.Equal(t, v1alpha1.Tombstone{ID: second.ID, Loop: "worker", Reason: "ClosedByParent", Time: status.Tombstones[0].Time}, status.Tombstones[0])
	assert.False(t, status.Tombstones[0].Time.Before(status.StartTime))
}

func TestAStatusWriteLeavesTheSpecAndItsOwnerAlone(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.start("s", "")
	s := m.await("s", v1alpha1.PhaseSucceeded)

	assert.Equal(t, v1alpha1.SessionSpec{Rig: "team", Input: "Go."}, s.Spec)
	assert.EqualValues(t, 1, s.Generation)
	owned := map[string]string{}
	for _, entry := range s.ManagedFields {
		owned[entry.Subresource] += entry.FieldsV1.GetRawString()
	}
	assert.Equal(t, map[string]string{"": `{"f:spec":{"f:input":{},"f:rig":{}}}`, "status": `{"f:status":{}}`}, owned)
}

func TestWritesAreCoalesced(t *testing.T) {
	t.Parallel()
	m := newTeam(t, fanOut(4), worked)
	m.start("s", "")
	status := m.await("s", v1alpha1.PhaseSucceeded).Status

	// One write, and at most one more for each second that a slow machine took.
	took := status.CompletionTime.Unix() - status.StartTime.Unix()
	assert.LessOrEqual(t, m.writes.Load(), 1+took)
}

func TestStatusStaysBounded(t *testing.T) {
	t.Parallel()
	for name, character := range map[string]string{"plain": "é", "escaped": "<"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			starts := make([]inference.ToolCall, 300)
			for i := range starts {
				starts[i] = scripted.Start("worker", "Work.", scripted.Args{"name": strings.Repeat(character, 128)})
			}
			answer := "a" + strings.Repeat(character, 2<<20)
			m := newTeam(t, scripted.Steps(scripted.Does(starts...), scripted.Says(answer)), worked)
			m.start("s", "")

			status := m.await("s", v1alpha1.PhaseSucceeded).Status
			encoded, err := json.Marshal(status)
			require.NoError(t, err)
			assert.Less(t, len(encoded), 256<<10)
			assert.EqualValues(t, 300, status.Quota.Used)
			assert.True(t, status.ChildrenTruncated)
			assert.Greater(t, len(status.Children), 100)
			assert.True(t, status.OutputTruncated)
			assert.True(t, strings.HasPrefix(answer, status.Output))
			assert.Greater(t, len(status.Output), 8<<10)
			assert.LessOrEqual(t, len(status.Output), 32<<10)
		})
	}
}

func TestFailedStatusWritesLoseNothingAndCallNoModel(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusConflict, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			t.Parallel()
			gate := scripted.NewGate()
			m := newTeam(t, fanOut(2), gate.Then(worked))
			m.failWrite.Store(new(func(n int64) int {
				if n%3 == 0 {
					return 0
				}
				return code
			}))
			m.start("s", "")
			m.await("s", v1alpha1.PhaseRunning)
			gate.Open()

			status := m.AwaitSession("s", func(s *v1alpha1.Session) bool {
				assert.Contains(t, []v1alpha1.Phase{v1alpha1.PhaseRunning, v1alpha1.PhaseSucceeded}, s.Status.Phase)
				return s.Status.Phase.Finished()
			}).Status
			assert.Equal(t, "Done.", status.Output)
			assert.Equal(t, 4, m.Model.Calls())
			assert.GreaterOrEqual(t, m.writes.Load(), int64(6))
		})
	}
}

func TestAFinishedSessionNeverChanges(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.start("s", "")
	before := m.await("s", v1alpha1.PhaseSucceeded).Status

	m.patch("s", "cancel: true, interactive: true, messages: [{id: late, text: More.}]")
	after := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Greater(t, after.ObservedGeneration, before.ObservedGeneration)
	after.ObservedGeneration, after.Conditions = before.ObservedGeneration, before.Conditions
	assert.Equal(t, before, after)
	assert.Equal(t, 1, m.Model.Calls())
}

func TestAWipedStatusIsRebuiltFromTheJournal(t *testing.T) {
	t.Parallel()
	m := newTeam(t, fanOut(2), worked)
	m.start("s", "")
	s := m.await("s", v1alpha1.PhaseSucceeded)

	s.Status = v1alpha1.SessionStatus{}
	require.NoError(t, m.Client.Status().Update(t.Context(), s))
	assert.Equal(t, "Done.", m.await("s", v1alpha1.PhaseSucceeded).Status.Output)
	assert.Equal(t, 4, m.Model.Calls())
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	fails := func(kind inference.ErrorKind, cause string) scripted.Script {
		return func(context.Context, scripted.Request) (inference.Reply, error) { return scripted.Fail(kind, cause) }
	}
	for name, c := range map[string]struct {
		lead            scripted.Script
		fields          string
		reason, message string
	}{
		"rejected":   {fails(inference.Rejected, "no such\x1b[31m model"), "", v1alpha1.ReasonModelError, "no such"},
		"down":       {fails(inference.Transient, "overloaded"), "", v1alpha1.ReasonModelError, "after 6 attempts"},
		"calls":      {fanOut(4), "limits: {modelCalls: 3}", v1alpha1.ReasonBudgetExceeded, "limits.modelCalls"},
		"tokens":     {echo, "limits: {tokens: 1}", v1alpha1.ReasonBudgetExceeded, "limits.tokens"},
		"never ends": {scripted.Does(scripted.Call("ListAgents", "{}")), "", v1alpha1.ReasonStepLimitExceeded, "25 steps"},
		"no answer":  {scripted.Says(""), "", v1alpha1.ReasonEmptyOutput, "no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTeam(t, c.lead, worked)
			m.start("s", c.fields)

			condition := ready(m.await("s", v1alpha1.PhaseFailed))
			assert.Equal(t, c.reason, condition.Reason)
			assert.Contains(t, condition.Message, c.message)
			assert.NotContains(t, condition.Message, "\x1b")
			assert.Contains(t, m.awaitEvent(c.reason), c.message)
		})
	}
}
