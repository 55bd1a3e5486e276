package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// applyAudit scripts an auditor that starts two researchers in the background, and
// whose report is all that has come back. Access is researched as the test says.
func applyAudit(t *testing.T, report func(findings []string) string, access scripted.Script) *sample {
	t.Helper()
	start := func(area string) inference.ToolCall {
		return scripted.Start("researcher", area, scripted.Background(), scripted.Args{"name": area})
	}
	return applySample(t, "audit", scripted.BySystem(map[string]scripted.Script{
		"You run the nightly audit": func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			if len(req.Messages) == 1 {
				return scripted.Do(start("exposure"), start("access"))
			}
			return scripted.Say(report(handBacks(req)))
		},
		"You research": func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if req.Input() == "access" {
				return access(ctx, req)
			}
			return relays(scripted.Call("resources_list", scripted.Args{"apiVersion": "v1", "kind": "Service"}))(ctx, req)
		},
	}), clusterTools(map[string]mcptest.Tool{"resources_list": answersWith(exposureFinding)}))
}

const exposureFinding = "shop/db is a LoadBalancer."

func handBacks(req scripted.Request) (answers []string) {
	for _, message := range req.Messages {
		var handBack struct {
			Result struct{ Response string } `json:"agent_result"`
		}
		if json.Unmarshal([]byte(message.Text), &handBack) == nil && handBack.Result.Response != "" {
			answers = append(answers, handBack.Result.Response)
		}
	}
	return answers
}

func listFindings(findings []string) string { return "Findings: " + strings.Join(findings, " ") }

// startPod does for one Job of the CronJob what a kubelet would: it runs the
// container's command with its variable filled in and its ServiceAccount's token.
func (s *sample) startPod(job string) *process {
	s.t.Helper()
	var cron batchv1.CronJob
	s.get("audit", &cron)
	pod := cron.Spec.JobTemplate.Spec.Template.Spec
	require.NoError(s.t, s.admits(pod))

	container := pod.Containers[0]
	require.Len(s.t, container.Env, 1)
	variable := container.Env[0]
	require.Equal(s.t, "metadata.labels['"+batchv1.JobNameLabel+"']", variable.ValueFrom.FieldRef.FieldPath)
	var args []string
	for _, arg := range container.Command[1:] {
		args = append(args, strings.ReplaceAll(arg, "$("+variable.Name+")", job))
	}
	return newProcess(s.t, s.kubeconfigOf(pod.ServiceAccountName), container.Command[0], args...).start()
}

func (s *sample) sessionNames() []string {
	s.t.Helper()
	return strings.Fields(s.kubectl("get", "sessions", "--output=jsonpath={.items[*].metadata.name}"))
}

func TestAuditsNeverOverlapAndEachTickHasItsOwn(t *testing.T) {
	gate := scripted.NewGate()
	s := applyAudit(t, listFindings, gate.Then(scripted.Says("ci is cluster-admin.")))

	first := s.startPod("audit-1")
	gate.AwaitArrived(t, 1)
	first.kill()

	// The Job is gone, and its Session still runs when the next tick comes.
	early := s.startPod("audit-2")
	assert.Empty(t, early.exits(exitBusy))
	assert.Contains(t, early.progress(), "audit-1")

	replacement := s.startPod("audit-1")
	replacement.awaitProgress("Session audit-1 exists")
	gate.Open()
	report := replacement.exits(0)
	assert.Contains(t, report, exposureFinding)
	assert.Contains(t, report, "ci is cluster-admin.")
	assert.Equal(t, report, s.startPod("audit-1").exits(0), "a Pod that starts after the end gets the same report")
	assert.Equal(t, []string{"audit-1"}, s.sessionNames())
	assert.Len(t, s.tools.Calls(), 1)

	assert.Contains(t, s.startPod("audit-2").exits(0), exposureFinding)
	assert.Equal(t, []string{"audit-1", "audit-2"}, s.sessionNames())
	assert.Len(t, s.tools.Calls(), 2)

	old := s.await("audit-1", v1alpha1.PhaseSucceeded)
	require.Equal(t, new(int32((7 * 24 * time.Hour).Seconds())), old.Spec.TTLSecondsAfterFinished)
	s.patchSession("audit-1", "ttlSecondsAfterFinished: 0")
	require.Eventually(t, func() bool {
		return apierrors.IsNotFound(cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(old), old))
	}, patience, tick)
	assert.Equal(t, []string{"audit-2"}, s.sessionNames())
}

func TestAnAuditReportOfTwoMegabytesIsReadBackWhole(t *testing.T) {
	const row = "| high | Service shop/db | open to all → |\n"
	long := strings.Repeat(row, 2<<20/len(row)+1)
	s := applyAudit(t, func(findings []string) string {
		if len(findings) < 2 {
			return listFindings(findings)
		}
		return long
	}, scripted.Says("Nothing."))

	digest := func(text string) string { return fmt.Sprintf("%d bytes, %x", len(text), sha256.Sum256([]byte(text))) }
	assert.Equal(t, digest(long), digest(s.startPod("audit-1").exits(0)))
	assert.Equal(t, digest(long), digest(s.rigAsAdmin("output", "audit-1")))
	assert.True(t, s.await("audit-1", v1alpha1.PhaseSucceeded).Status.OutputTruncated)
}

func TestAnAuditThatSpendsItsBudgetFailsByNameAndKeepsWhatItFound(t *testing.T) {
	gate := scripted.NewGate()
	s := applyAudit(t, listFindings, func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		if err := gate.Pass(ctx); err != nil {
			return inference.Reply{}, err
		}
		reply, err := scripted.Do(scripted.Call("namespaces_list", nil))
		reply.Usage = inference.Usage{InputTokens: 10, OutputTokens: 2_000_000}
		return reply, err
	})
	partial := listFindings([]string{exposureFinding})

	pod := s.startPod("audit-1")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var session v1alpha1.Session
		require.NoError(t, cluster.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "audit-1"}, &session))
		assert.Equal(t, partial, session.Status.Output)
	}, patience, tick)
	gate.Open()

	pod.exits(exitFailed)
	assert.Contains(t, pod.progress(), "BudgetExceeded")
	failed := s.await("audit-1", v1alpha1.PhaseFailed)
	assert.Equal(t, "BudgetExceeded", meta.FindStatusCondition(failed.Status.Conditions, "Ready").Reason)
	assert.Equal(t, partial, s.rigAsAdmin("output", "audit-1"))
	assert.Equal(t, exposureFinding, s.rigAsAdmin("output", "audit-1", "--agent=exposure"))

	calls := s.model.Calls()
	s.startPod("audit-1").exits(exitFailed)
	assert.Equal(t, calls, s.model.Calls(), "a retry of the Job got a new budget")
}

func TestTheAuditCanChangeNothing(t *testing.T) {
	s := applyAudit(t, listFindings, nil)
	var server appsv1.Deployment
	s.get("kubernetes-mcp", &server)
	require.NoError(t, s.admits(server.Spec.Template.Spec))
	assert.Contains(t, server.Spec.Template.Spec.Containers[0].Args, "--read-only")

	tools, job := s.serviceAccount("kubernetes-mcp"), s.serviceAccount("audit")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.True(t, can(t, s.plane, tools, "list", "deployments.apps", "default"))
	}, patience, tick)
	assert.False(t, can(t, s.plane, tools, "patch", "deployments.apps", "default"))
	assert.False(t, can(t, s.plane, tools, "get", "secrets", "default"))
	assert.False(t, can(t, s.plane, job, "get", "secrets", s.namespace))
	assert.False(t, can(t, s.plane, job, "patch", "sessions.rigger.dev", s.namespace))
	assert.False(t, can(t, s.plane, job, "patch", "rigs.rigger.dev", s.namespace))
}
