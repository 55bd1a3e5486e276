package controllers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/riggertest"
)

var (
	leadLoop   = document("Loop", "lead", `{delegates: [worker]}`)
	workerLoop = document("Loop", "worker", `{}`)
	reviewRig  = document("Rig", "review", `{loops: [lead, worker], primers: [lead], model: {name: m}, limits: {quota: 8}}`)
)

func awaitReason(t *testing.T, env *riggertest.Env, name, reason string) *v1alpha1.Rig {
	t.Helper()
	rig := env.AwaitRig(name, func(rig *v1alpha1.Rig) bool { return ready(rig.Status.Conditions).Reason == reason })
	riggertest.CheckConditions(t, rig.Generation, rig.Status.Conditions)
	assert.Equal(t, reason == v1alpha1.ReasonValid, rig.Status.Revision != "", "a Rig has a revision only while it is ready")
	return rig
}

func TestARigFollowsItsLoops(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)

	env.Apply(reviewRig)
	rig := awaitReason(t, env, "review", v1alpha1.ReasonLoopNotFound)
	assertHealth(t, status.InProgressStatus, rig)
	assert.Contains(t, ready(rig.Status.Conditions).Message, `Loop "worker" does not exist; create it`)

	env.Apply(leadLoop + workerLoop)
	first := awaitReason(t, env, "review", v1alpha1.ReasonValid)
	assertHealth(t, status.CurrentStatus, first)
	assert.Equal(t, v1alpha1.Limits{Depth: 3, Quota: 8, ModelCalls: 2000}, first.Status.Limits)

	env.Apply(document("Loop", "worker", `{instructions: Work.}`))
	rig = env.AwaitRig("review", func(rig *v1alpha1.Rig) bool { return rig.Status.Revision != first.Status.Revision })
	assertHealth(t, status.CurrentStatus, rig)

	env.Apply(document("Loop", "worker", `{delegates: [ghost]}`))
	rig = awaitReason(t, env, "review", v1alpha1.ReasonInvalidGraph)
	assertHealth(t, status.InProgressStatus, rig)
	assert.Contains(t, ready(rig.Status.Conditions).Message, "DefinitionUnknownDelegate")

	require.NoError(t, env.Client.Delete(t.Context(), &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}))
	awaitReason(t, env, "review", v1alpha1.ReasonLoopNotFound)

	env.Apply(workerLoop)
	assert.Equal(t, first.Status.Revision, awaitReason(t, env, "review", v1alpha1.ReasonValid).Status.Revision)
}

func TestARigWithALoopTooDeepIsReadyAndSaysSo(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)
	env.Apply(leadLoop + workerLoop + strings.Replace(reviewRig, "quota: 8", "depth: 1", 1))
	assert.Contains(t, ready(awaitReason(t, env, "review", v1alpha1.ReasonValid).Status.Conditions).Message, "DefinitionLoopTooDeep")
}

func TestABurstOfLoopsCostsARigFewWrites(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)
	var names []string
	var loops strings.Builder
	for i := range 200 {
		names = append(names, fmt.Sprint("loop-", i))
		loops.WriteString(document("Loop", names[i], `{}`))
	}
	start := time.Now()
	env.Apply(document("Rig", "large", fmt.Sprintf(`{loops: [%[1]s], primers: [%[1]s], activePrimer: loop-0, model: {name: m}}`, strings.Join(names, ","))))
	env.Apply(loops.String())
	awaitReason(t, env, "large", v1alpha1.ReasonValid)

	// A slower machine makes a longer burst, so the bound is a rate.
	settle := time.Duration(len(names)) * 2 * time.Millisecond
	assert.LessOrEqual(t, writes.to(env, "rigs/large"), int(time.Since(start)/settle)+2)
}

// It restarts the shared operator, and so must not run in parallel.
func TestARestartRewritesOnlyWhatNewCeilingsChange(t *testing.T) {
	env := cluster.Env(t)
	env.Apply(leadLoop + workerLoop + reviewRig + document("Rig", "greedy", `{loops: [worker], primers: [worker], model: {name: m}, limits: {quota: 100}}`))
	env.AwaitLoop("lead")
	awaitReason(t, env, "review", v1alpha1.ReasonValid)
	awaitReason(t, env, "greedy", v1alpha1.ReasonValid)
	cluster.StopOperator(t)
	untouched := func() int { return writes.to(env, "loops/lead") + writes.to(env, "rigs/review") }
	before := untouched()

	cluster.RestartOperator(t, riggertest.WithOptions(func(o *controllers.Options) { o.MaxQuota = 50 }))
	greedy := awaitReason(t, env, "greedy", v1alpha1.ReasonInvalidSpec)
	assertHealth(t, status.FailedStatus, greedy)
	assert.Contains(t, ready(greedy.Status.Conditions).Message, "--max-quota")

	cluster.RestartOperator(t)
	awaitReason(t, env, "greedy", v1alpha1.ReasonValid)
	assert.Equal(t, before, untouched())
}
