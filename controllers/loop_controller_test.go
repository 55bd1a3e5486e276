package controllers_test

import (
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/riggertest"
)

func TestALoopReportsTheRevisionOfEachEdit(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)
	var revisions []string
	for _, instructions := range []string{"First.", "Second.", "First."} {
		env.Apply(document("Loop", "lead", `{instructions: `+instructions+`, delegates: [absent], outputSchema: {type: number, minimum: 1.0}}`))
		loop := env.AwaitLoop("lead")
		riggertest.CheckConditions(t, loop.Generation, loop.Status.Conditions)
		assertHealth(t, status.CurrentStatus, loop)
		revisions = append(revisions, loop.Status.PolicyRevision)
	}
	assert.NotEqual(t, revisions[0], revisions[1])
	assert.Equal(t, revisions[0], revisions[2])

	offline, _ := manifest.CheckLoop("lead", v1alpha1.LoopSpec{
		Instructions: "First.", Delegates: []string{"absent"}, OutputSchema: &runtime.RawExtension{Raw: []byte(`{"type": "number", "minimum": 1.0}`)},
	})
	assert.Equal(t, offline, revisions[0])
}

func TestANewObjectIsNotHealthyBeforeItIsReconciled(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)
	name := metav1.ObjectMeta{Name: "new"}
	for _, object := range []client.Object{
		&v1alpha1.Loop{ObjectMeta: name},
		&v1alpha1.Rig{ObjectMeta: name, Spec: v1alpha1.RigSpec{Loops: []string{"absent"}, Primers: []string{"absent"}}},
		&v1alpha1.Session{ObjectMeta: name, Spec: v1alpha1.SessionSpec{Rig: "absent", Input: "go"}},
	} {
		require.NoError(t, env.Client.Create(t.Context(), object))
		assertHealth(t, status.InProgressStatus, object)
	}
}

func TestALoopThatGotPastAdmissionIsStalledAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	env := cluster.Env(t)
	var webhooks admissionregistrationv1.ValidatingWebhookConfiguration
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: "validating-webhook-configuration"}, &webhooks))
	for i := range webhooks.Webhooks {
		webhooks.Webhooks[i].ObjectSelector = &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "unchecked", Operator: metav1.LabelSelectorOpDoesNotExist}},
		}
	}
	require.NoError(t, cluster.Client.Update(t.Context(), &webhooks))
	env.Apply(document("Rig", "review", `{loops: [lead], primers: [lead], model: {name: m}}`))

	loop := &v1alpha1.Loop{
		ObjectMeta: metav1.ObjectMeta{Name: "lead", Labels: map[string]string{"unchecked": "true"}},
		Spec:       v1alpha1.LoopSpec{Model: &v1alpha1.Model{Timeout: "soon"}},
	}
	require.Eventually(t, func() bool { return env.Client.Create(t.Context(), loop) == nil }, time.Minute, 5*time.Millisecond)

	loop = env.AwaitLoop("lead")
	riggertest.CheckConditions(t, loop.Generation, loop.Status.Conditions)
	assertHealth(t, status.FailedStatus, loop)
	assert.Contains(t, ready(loop.Status.Conditions).Message, "spec.model.timeout")
	assert.Empty(t, loop.Status.PolicyRevision)
	rig := awaitReason(t, env, "review", v1alpha1.ReasonInvalidGraph)
	assert.Contains(t, ready(rig.Status.Conditions).Message, `spec.model.timeout of Loop "lead"`)

	env.Apply(document("Loop", "lead", `{model: {timeout: 1m}}`))
	assertHealth(t, status.CurrentStatus, env.AwaitLoop("lead"))
	awaitReason(t, env, "review", v1alpha1.ReasonValid)
}
