package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a/a2atest"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

func killAndRestart(t *testing.T) {
	t.Helper()
	manager := cluster.Managers()[0]
	require.NoError(t, manager.Kill())
	restart(t, manager)
}

func (n *tenant) kubectl(args ...string) string {
	n.t.Helper()
	out, err := n.plane.Kubectl(n.t.Context(), append(args, "--namespace", n.namespace)...)
	require.NoError(n.t, err)
	return out
}

func (n *tenant) patchSession(name, spec string) {
	n.t.Helper()
	n.kubectl("patch", "session", name, "--type=merge", "--patch", "spec: {"+spec+"}")
}

// relays makes one call, and answers with what came of it.
func relays(call inference.ToolCall) scripted.Script {
	return scripted.Steps(scripted.Does(call), func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		if responses := req.Responses(); len(responses) > 0 {
			return scripted.Say(responses[0])
		}
		return scripted.Say(req.Results()[0].Text)
	})
}

// gatedWrite returns once a grandchild's call of the tool waits for approval.
func gatedWrite(t *testing.T, patch mcptest.Tool) (*tenant, *mcptest.Server, v1alpha1.PendingApproval) {
	t.Helper()
	tools := mcptest.Start(t, map[string]mcptest.Tool{"patch": patch})
	n := newTenant(t, cluster.ControlPlane, scripted.BySystem(map[string]scripted.Script{
		"You are lead":    relays(scripted.Start("planner", "Plan.")),
		"You are planner": relays(scripted.Start("fixer", "Fix.")),
		"You are fixer":   relays(scripted.Call("patch", scripted.Args{"replicas": 3})),
	}))
	fixer := n.object("Loop", "fixer", fmt.Sprintf("instructions: You are fixer., mcpServers: [{name: k8s, url: %q, tools: [{name: patch, approval: Always}]}]", tools.URL))
	n.create(fixer, n.loop("planner", "fixer"), n.loop("lead", "planner"), n.rig("lead", "planner", "fixer"), n.session("run"))

	pending := n.await("run", v1alpha1.PhaseAwaitingApproval).Status.PendingApprovals
	require.Len(t, pending, 1)
	assert.JSONEq(t, `{"replicas": 3}`, pending[0].Arguments)
	return n, tools, pending[0]
}

func TestAnApprovalWaitsThroughAKillAndReleasesOneCall(t *testing.T) {
	n, tools, pending := gatedWrite(t, func(context.Context, mcptest.Call) (string, error) { return "Patched.", nil })
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, n.kubectl("get", "events"), "approve or deny "+pending.ID)
	}, patience, tick)

	killAndRestart(t)
	assert.Empty(t, tools.Calls())
	n.patchSession("run", "approvals: [{id: "+pending.ID+", decision: Approve}]")
	assert.Equal(t, "Patched.", n.await("run", v1alpha1.PhaseSucceeded).Status.Output)
	assert.Len(t, tools.Calls(), 1)
	assert.Equal(t, 6, n.model.Calls())
}

func TestADenialReachesTheModel(t *testing.T) {
	t.Parallel()
	n, tools, pending := gatedWrite(t, mcptest.Echo)
	n.patchSession("run", "approvals: [{id: "+pending.ID+", decision: Deny, reason: Not on a Friday.}]")
	assert.Contains(t, n.await("run", v1alpha1.PhaseSucceeded).Status.Output, "Not on a Friday.")
	assert.Empty(t, tools.Calls())
}

func TestAWriteInFlightAtAKillIsNotSentAgain(t *testing.T) {
	gate := scripted.NewGate()
	n, tools, pending := gatedWrite(t, func(ctx context.Context, _ mcptest.Call) (string, error) {
		return "Patched.", gate.Pass(ctx)
	})
	defer gate.Open()
	n.patchSession("run", "approvals: [{id: "+pending.ID+", decision: Approve}]")
	gate.AwaitArrived(t, 1)

	killAndRestart(t)
	assert.Contains(t, n.await("run", v1alpha1.PhaseSucceeded).Status.Output, "outcome is unknown")
	assert.Len(t, tools.Calls(), 1)
}

// remoteAudit returns once a remote agent works on a task that is in the journal.
func remoteAudit(t *testing.T) (*tenant, *a2atest.Server, *scripted.Gate) {
	t.Helper()
	gate := scripted.NewGate()
	remote := a2atest.Start(t, func(ctx context.Context, _ a2atest.Message) a2atest.Reply {
		if gate.Pass(ctx) != nil {
			return a2atest.Reply{}
		}
		return a2atest.Reply{Chunks: []string{"Audited."}}
	}, a2atest.Options{})
	n := newTenant(t, cluster.ControlPlane, relays(scripted.Start("auditor", "Audit.")))
	n.create(n.object("Loop", "auditor", fmt.Sprintf("remote: {url: %q}", remote.URL)), n.loop("lead", "auditor"), n.rig("lead", "auditor"), n.session("run"))
	gate.AwaitArrived(t, 1)
	s := n.await("run", v1alpha1.PhaseRunning)
	require.Eventually(t, func() bool { return countRecords(t, s)["ForeignAccepted"] > 0 }, patience, tick)
	return n, remote, gate
}

func TestARemoteTaskIsReattachedAfterAKill(t *testing.T) {
	n, remote, gate := remoteAudit(t)
	killAndRestart(t)
	gate.Open()
	assert.Equal(t, "Audited.", n.await("run", v1alpha1.PhaseSucceeded).Status.Output)
	assert.Len(t, remote.Messages(), 1)
}

func TestCancelStopsARemoteTask(t *testing.T) {
	t.Parallel()
	n, remote, _ := remoteAudit(t)
	n.patchSession("run", "cancel: true")
	n.await("run", v1alpha1.PhaseCancelled)
	require.Eventually(t, func() bool { return len(remote.Cancelled()) == 1 }, patience, tick)
}
