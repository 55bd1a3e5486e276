package sessions_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func saysSystem(_ context.Context, req scripted.Request) (inference.Reply, error) {
	return scripted.Say(req.System)
}

func (m *team) instructLead(instructions string) {
	m.t.Helper()
	m.apply("Loop", "lead", "{instructions: "+instructions+", delegates: [worker], delegation: {style: Managed}}")
}

func TestASessionWaitsForItsRigToExistAndToHeal(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.apply("Session", "s", "{rig: later, input: Go.}")
	assert.Equal(t, v1alpha1.PhasePending, m.awaitReason("s", v1alpha1.ReasonRigNotFound).Status.Phase)

	m.apply("Rig", "later", "{loops: [solo], primers: [solo], model: {name: m}}")
	assert.Contains(t, ready(m.awaitReason("s", v1alpha1.ReasonRigNotReady)).Message, "solo")

	m.apply("Loop", "solo", "{instructions: lead}")
	m.await("s", v1alpha1.PhaseSucceeded)
}

func TestASessionWaitsForItsRevision(t *testing.T) {
	t.Parallel()
	m := newTeam(t, saysSystem, worked)
	m.start("old", "")
	revision := m.await("old", v1alpha1.PhaseSucceeded).Status.Revision

	m.instructLead("lead v2")
	m.start("s", "rigRevision: '"+revision+"'")
	m.awaitReason("s", v1alpha1.ReasonRigRevisionMismatch)

	m.instructLead("lead")
	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, revision, status.Revision)
	assert.Equal(t, "lead", status.Output)
}

func TestASessionNeverRunsAnOlderDefinitionThanItself(t *testing.T) {
	t.Parallel()
	m := newTeam(t, saysSystem, worked)
	for i := range 20 {
		instructions := fmt.Sprint("lead v", i)
		m.instructLead(instructions)
		require.Equal(t, instructions, m.Run("team", "Go.").Status.Output)
	}
}

func TestAStartedSessionKeepsItsDefinitions(t *testing.T) {
	t.Parallel()
	m := newTeam(t, scripted.Steps(scripted.Does(scripted.Start("worker", "Work.")), saysSystem), worked)
	m.start("s", "interactive: true")
	revision := m.await("s", v1alpha1.PhaseIdle).Status.Revision

	m.instructLead("lead v2")
	require.NoError(t, m.Client.DeleteAllOf(t.Context(), &v1alpha1.Rig{}))
	require.NoError(t, m.Client.Delete(t.Context(), &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}))
	m.patch("s", "interactive: false, messages: [{id: m1, text: Again.}]")

	status := m.await("s", v1alpha1.PhaseSucceeded).Status
	assert.Equal(t, "lead", status.Output)
	assert.Equal(t, revision, status.Revision)
	assert.EqualValues(t, 2, status.Quota.Used)
}

func TestTheKeyComesFromASecret(t *testing.T) {
	t.Parallel()
	for key, phase := range map[string]v1alpha1.Phase{"sk-right-key": v1alpha1.PhaseSucceeded, "sk-wrong-key": v1alpha1.PhaseFailed} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			provider := httptest.NewServer(scripted.New(echo, scripted.WithKey("sk-right-key")))
			t.Cleanup(provider.Close)
			m := newTeam(t, echo, worked)
			require.NoError(t, m.Client.Patch(t.Context(), &v1alpha1.Rig{ObjectMeta: metav1.ObjectMeta{Name: "team"}}, client.RawPatch(types.MergePatchType,
				fmt.Appendf(nil, `{"spec": {"model": {"baseURL": %q, "apiKeySecretRef": {"name": "model", "key": "key"}}}}`, provider.URL))))
			m.start("s", "")
			assert.Contains(t, ready(m.awaitReason("s", v1alpha1.ReasonSecretNotFound)).Message, `"model"`)

			m.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: model}, stringData: {key: "` + key + `\n"}}`)
			s := m.await("s", phase)
			assert.NotContains(t, fmt.Sprint(s.Status), key)
			if phase == v1alpha1.PhaseFailed {
				assert.Contains(t, ready(s).Message, "401")
			}
		})
	}
}

func TestASessionThatIsSuspendedOrCancelledNeverStarts(t *testing.T) {
	t.Parallel()
	m := newTeam(t, echo, worked)
	m.start("cancelled", "cancel: true")
	m.start("suspended", "suspend: true")
	assert.Nil(t, m.await("cancelled", v1alpha1.PhaseCancelled).Status.StartTime)
	assert.Nil(t, m.await("suspended", v1alpha1.PhaseSuspended).Status.StartTime)
	assert.Zero(t, m.Model.Calls())

	m.patch("cancelled", "cancel: false")
	m.patch("suspended", "suspend: false")
	m.await("cancelled", v1alpha1.PhaseCancelled)
	m.await("suspended", v1alpha1.PhaseSucceeded)
	assert.Equal(t, 1, m.Model.Calls())
}
