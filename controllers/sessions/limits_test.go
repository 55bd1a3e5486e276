package sessions_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

func TestTheQuotaHoldsAcrossARestart(t *testing.T) {
	m := newTeam(t, fanOut(100), worked)
	m.start("s", "interactive: true, limits: {quota: 8}")
	status := m.await("s", v1alpha1.PhaseIdle).Status
	assert.Len(t, status.Children, 8)
	assert.EqualValues(t, 92, status.Refusals["DelegateQuotaExceeded"])
	assert.Contains(t, m.awaitEvent("DelegateQuotaExceeded"), "quota limit of 8")

	writes := m.writes.Load()
	cluster.RestartOperator(t)
	m.start("other", "cancel: true")
	m.await("other", v1alpha1.PhaseCancelled)
	assert.Equal(t, writes+1, m.writes.Load(), "an idle Session needs no write after a restart")

	m.patch("s", "interactive: false, messages: [{id: m1, text: Again.}]")
	after := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, status.Children, after.Children)
	assert.EqualValues(t, 8, after.Quota.Used)
	assert.EqualValues(t, 192, after.Refusals["DelegateQuotaExceeded"])
}

func TestSelfDelegationStopsAtTheDepthLimit(t *testing.T) {
	t.Parallel()
	m := newTeam(t, scripted.Steps(scripted.Does(scripted.Start("lead", "Pass it on.")), scripted.Says("Done.")), worked)
	m.apply("Loop", "lead", "{instructions: lead, delegates: [lead, worker]}")
	m.start("s", "")

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, v1alpha1.DepthStatus{Limit: 3, Reached: 2}, status.Depth)
	assert.EqualValues(t, 2, status.Quota.Used)
	assert.Equal(t, map[string]int64{"DelegateDepthExceeded": 1}, status.Refusals)
	assert.Equal(t, 6, m.Model.Calls())
}

func TestAMisbehavingModelIsRefusedAndSpendsNoQuota(t *testing.T) {
	t.Parallel()
	m := newTeam(t, scripted.Steps(scripted.Does(
		scripted.Call("StartAgent", `{"agent_type": `),
		scripted.Call("NoSuchTool", "{}"),
		scripted.Start("", "Work."),
		scripted.Start("lead", "Work."),
		scripted.Start("worker", "Work.", scripted.Args{"agent_mode": "strict"}),
		scripted.Start("worker", "Work.", scripted.Args{"runtime": "cheap"}),
		scripted.Send("", "Hello."),
		scripted.Stop("made-up"),
	), scripted.Says("Done.")), worked)
	m.start("s", "")

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Zero(t, status.Quota.Used)
	assert.Equal(t, map[string]int64{
		"DelegateInvalidArguments": 1, "DelegateUnknownAgent": 1, "DelegateUnauthorizedAgent": 1, "DelegateUnknownMode": 1,
		"DelegateRuntimeUnavailable": 1, "DelegateMissingDelegateID": 1, "DelegateNotOwned": 1,
	}, status.Refusals)
}

func TestAHugeToolResultIsCutBeforeTheModelSeesIt(t *testing.T) {
	t.Parallel()
	tools := mcptest.Start(t, map[string]mcptest.Tool{"logs": func(context.Context, mcptest.Call) (string, error) {
		return "head" + strings.Repeat(".", 5<<20) + "tail", nil
	}})
	m := newTeam(t, scripted.Steps(scripted.Does(scripted.Call("logs", "{}")), func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		return scripted.Say(strings.ReplaceAll(req.Results()[0].Text, ".", ""))
	}), worked)
	m.apply("Loop", "lead", "{instructions: lead, delegates: [worker], mcpServers: [{name: t, url: '"+tools.URL+"', tools: [{name: logs}]}]}")
	m.start("s", "")
	assert.Regexp(t, `^head\s+\[ \d+ of 5242888 bytes cut \]\s+tail$`, m.await("s", v1alpha1.PhaseSucceeded).Status.Output)
}

func TestAFullJournalFailsItsSession(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.MaxJournalBytes = 20 << 10 })
	m := newTeam(t, scripted.Does(scripted.Start("worker", strings.Repeat("x", 4<<10))), worked)
	m.start("s", "")
	assert.Equal(t, v1alpha1.ReasonJournalFull, ready(m.await("s", v1alpha1.PhaseFailed)).Reason)
}

func TestABacklogInOneNamespaceDoesNotHoldUpAnother(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.MaxRunning, o.MaxRunningPerNamespace = 3, 2 })
	gate := scripted.NewGate()
	busy, other := newTeam(t, gate.Then(echo), worked), newTeam(t, echo, worked)
	const backlog = 40
	for i := range backlog {
		busy.start(fmt.Sprint("s", i), "")
	}
	gate.AwaitArrived(t, 2)
	assert.Equal(t, v1alpha1.PhasePending, busy.awaitReason(fmt.Sprint("s", backlog-1), v1alpha1.ReasonQueued).Status.Phase)

	other.start("s", "")
	other.await("s", v1alpha1.PhaseSucceeded)
	require.Equal(t, 2, busy.Model.Calls())

	gate.Open()
	for i := range backlog {
		busy.await(fmt.Sprint("s", i), v1alpha1.PhaseSucceeded)
	}
}

func TestAWaitingSessionHoldsNoSlotAndQueuesForItsNextTurn(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.MaxRunning = 1 })
	gate := scripted.NewGate()
	busy, chat := newTeam(t, gate.Then(echo), worked), newTeam(t, echo, worked)
	chat.start("s", "interactive: true")
	chat.await("s", v1alpha1.PhaseIdle)
	busy.start("s", "")
	gate.AwaitArrived(t, 1)

	chat.patch("s", "messages: [{id: m1, text: More.}]")
	status := chat.awaitReason("s", v1alpha1.ReasonQueued).Status
	assert.Equal(t, v1alpha1.PhaseRunning, status.Phase)
	assert.Equal(t, []string{"m1"}, status.AcceptedMessages)
	assert.Equal(t, 1, chat.Model.Calls())

	gate.Open()
	assert.Equal(t, "Re: More.", chat.await("s", v1alpha1.PhaseIdle).Status.Output)
}

func TestASessionStepsAsideWhileAnotherFillsTheMemory(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.MaxHistoryBytes = 20 << 10 })
	first, large, small := scripted.NewGate(), scripted.NewGate(), scripted.NewGate()
	grow := first.Then(scripted.Does(scripted.Call("unknown", strings.Repeat("x", 30<<10))))
	m := newTeam(t, func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		if req.Input() == "Go." {
			return small.Then(fanOut(1))(ctx, req)
		}
		return scripted.Steps(grow, large.Then(worked))(ctx, req)
	}, worked)
	m.apply("Session", "large", "{rig: team, input: Grow.}")
	first.AwaitArrived(t, 1)
	m.start("small", "")
	small.AwaitArrived(t, 1)
	first.Open()
	large.AwaitArrived(t, 1)

	small.Open()
	aside := m.awaitReason("small", v1alpha1.ReasonQueued)
	assert.Equal(t, v1alpha1.PhaseRunning, aside.Status.Phase)
	assert.Contains(t, ready(aside).Message, "memory limit")
	m.start("new", "")
	assert.Equal(t, v1alpha1.PhasePending, m.awaitReason("new", v1alpha1.ReasonQueued).Status.Phase)
	require.Equal(t, 3, m.Model.Calls())

	large.Open()
	assert.EqualValues(t, 3, m.await("small", v1alpha1.PhaseSucceeded).Status.Usage.ModelCalls)
	m.await("new", v1alpha1.PhaseSucceeded)
}

func TestSessionsAllFinishInMemoryThatHoldsOneAtATime(t *testing.T) {
	restartWith(t, func(o *sessions.Options) { o.MaxHistoryBytes = 1 })
	m := newTeam(t, fanOut(4), worked)
	const crowd = 60
	var creates sync.WaitGroup
	for i := range crowd {
		creates.Go(func() {
			s := m.named(fmt.Sprint("s", i))
			s.Spec = v1alpha1.SessionSpec{Rig: "team", Input: "Go."}
			assert.NoError(t, m.Client.Create(t.Context(), s))
		})
	}
	creates.Wait()
	for i := range crowd {
		m.await(fmt.Sprint("s", i), v1alpha1.PhaseSucceeded)
	}
	assert.Equal(t, 6*crowd, m.Model.Calls(), "no call is repeated")
}
