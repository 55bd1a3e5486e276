package sessions_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/identity"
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

// teamWithKey has a provider that demands the key which the Secret "model" should hold.
func teamWithKey(t *testing.T, key func() string) *team {
	t.Helper()
	provider := httptest.NewServer(scripted.New(echo, scripted.WithKeyFunc(key)))
	t.Cleanup(provider.Close)
	m := newTeam(t, echo, worked)
	require.NoError(t, m.Client.Patch(t.Context(), &v1alpha1.Rig{ObjectMeta: metav1.ObjectMeta{Name: "team"}}, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"model": {"baseURL": %q, "apiKeySecretRef": {"name": "model", "key": "key"}}}}`, provider.URL))))
	return m
}

func (m *team) storeKey(key string) {
	m.t.Helper()
	m.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: model}, stringData: {key: "` + key + `\n"}}`)
}

func TestAKeyCanBeRotatedAndRevokedMidRun(t *testing.T) {
	t.Parallel()
	var valid atomic.Pointer[string]
	m := teamWithKey(t, func() string { return *valid.Load() })
	rotate := func(key string) {
		m.storeKey(key)
		valid.Store(&key)
	}
	rotate("sk-first-key")
	m.start("s", "interactive: true")
	m.await("s", v1alpha1.PhaseIdle)

	rotate("sk-second-key")
	m.patch("s", "interactive: false, messages: [{id: m1, text: More.}]")
	s := m.await("s", v1alpha1.PhaseSucceeded)
	for entry, err := range cluster.Store().Read(t.Context(), identity.SessionID(s.UID), 0) {
		require.NoError(t, err)
		assert.NotContains(t, string(entry.Data), "sk-")
	}
}

func TestTheKeyComesFromASecret(t *testing.T) {
	t.Parallel()
	for key, phase := range map[string]v1alpha1.Phase{"sk-right-key": v1alpha1.PhaseSucceeded, "sk-wrong-key": v1alpha1.PhaseFailed} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			m := teamWithKey(t, func() string { return "sk-right-key" })
			m.start("s", "")
			assert.Contains(t, ready(m.awaitReason("s", v1alpha1.ReasonSecretNotFound)).Message, `"model"`)

			m.storeKey(key)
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
