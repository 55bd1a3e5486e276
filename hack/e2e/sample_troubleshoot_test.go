package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

const (
	lastLogLine     = "fatal error: out of memory"
	mendedManifest  = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: checkout, namespace: shop}}"
	investigatorCue = "You investigate"
)

func troubleshooters() scripted.Script {
	readsLogs := scripted.Steps(
		scripted.Does(scripted.Call("pods_log", scripted.Args{"namespace": "shop", "name": "checkout-1", "previous": true})),
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			log := req.Results()[0].Text
			return scripted.Say(log[strings.LastIndexByte(log, '\n')+1:])
		})
	mends := scripted.Steps(
		scripted.Does(scripted.Start("investigator", "Why does shop/checkout restart?")),
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			return scripted.Do(scripted.Start("fixer", "Raise the memory limit: "+req.Responses()[0]))
		},
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			return scripted.Say(req.Responses()[0])
		})
	return scripted.BySystem(map[string]scripted.Script{
		"You lead": func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if req.Turn() == 0 {
				return mends(ctx, req)
			}
			return relays(scripted.Send(req.AgentIDs()[0], req.Input()))(ctx, req)
		},
		investigatorCue: func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if req.Turn() == 0 {
				return readsLogs(ctx, req)
			}
			return relays(scripted.Call("pods_list_in_namespace", scripted.Args{"namespace": "shop"}))(ctx, req)
		},
		"You make the one change": relays(scripted.Call("resources_create_or_update", scripted.Args{"resource": mendedManifest})),
	})
}

func TestTroubleshootingMendsOnceAcrossARestartAndTakesAQuestion(t *testing.T) {
	const line = "GET /cart 200 served in 12 milliseconds\n"
	s := applySample(t, "troubleshoot", troubleshooters(), clusterTools(map[string]mcptest.Tool{
		"pods_log":                   answersWith(strings.Repeat(line, 5<<20/len(line)) + lastLogLine),
		"resources_create_or_update": answersWith("Applied."),
		"pods_list_in_namespace":     answersWith("checkout-2 is Running."),
	}))
	run := newProcess(t, cluster.Kubeconfig, "kubectl-rig", "run", "troubleshoot", "-i", "-n", s.namespace, "--name=checkout", "Mend shop/checkout.")
	keyboard, err := run.StdinPipe()
	require.NoError(t, err)
	run.start()

	pending := s.await("checkout", v1alpha1.PhaseAwaitingApproval).Status.PendingApprovals
	require.Len(t, pending, 1)
	run.awaitProgress("name: checkout")
	killAndRestart(t)
	require.Empty(t, s.callsTo("resources_create_or_update"))

	_, err = fmt.Fprint(keyboard, "y\nDoes it run now?\n")
	require.NoError(t, err)
	require.NoError(t, keyboard.Close())
	assert.Equal(t, "Applied.\ncheckout-2 is Running.\n", run.exits(0))
	assert.EqualValues(t, 2, s.await("checkout", v1alpha1.PhaseSucceeded).Status.Quota.Used, "the question went to the same investigator")

	assert.Len(t, s.callsTo("pods_log"), 1)
	writes := s.callsTo("resources_create_or_update")
	require.Len(t, writes, 1)
	assert.JSONEq(t, pending[0].Arguments, string(writes[0].Arguments), "what was sent is what was approved")

	var inputs []string
	for _, req := range s.model.Requests() {
		inputs = append(inputs, req.Input())
		history, err := json.Marshal(req.Messages)
		require.NoError(t, err)
		assert.Less(t, len(history), 40<<10, "the log was not cut")
		if strings.Contains(req.System, investigatorCue) {
			for _, tool := range req.Tools {
				assert.Regexp(t, `_(get|list|log)`, tool.Name)
			}
		}
	}
	assert.Contains(t, inputs, "Raise the memory limit: "+lastLogLine, "the end of the log was lost")
}

func TestTroubleshootingWritesOnlyWhereItIsBound(t *testing.T) {
	s := applySample(t, "troubleshoot", troubleshooters(), nil)
	var server appsv1.Deployment
	s.get("kubernetes-mcp", &server)
	require.NoError(t, s.admits(server.Spec.Template.Spec))

	account := s.serviceAccount(server.Spec.Template.Spec.ServiceAccountName)
	shop := newTenant(t, cluster.ControlPlane, nil)
	shop.kubectl("create", "rolebinding", "troubleshoot-fix", "--clusterrole=troubleshoot-fix", "--serviceaccount=troubleshoot:kubernetes-mcp")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.True(t, can(t, s.plane, account, "patch", "deployments.apps", shop.namespace))
	}, patience, tick)
	assert.True(t, can(t, s.plane, account, "get", "pods/log", "default"))
	assert.False(t, can(t, s.plane, account, "patch", "deployments.apps", "default"))
	assert.False(t, can(t, s.plane, account, "get", "secrets", shop.namespace))
	assert.False(t, can(t, s.plane, account, "create", "pods/exec", shop.namespace))
}
