package admission_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

func anyRig(*v1alpha1.Rig) bool { return true }

func TestASessionKeepsWhatItWasCreatedWith(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, session)
	for field, value := range map[string]string{"rig": "other", "input": "null", "primer": "lead", "limits": "{quota: 1}"} {
		// The change must not slip past the webhook beside a cancel.
		edit := `Session s {cancel: true, ` + field + `: ` + value + `}`
		admin.edit(edit, client.DryRunAll).denies("spec." + field + ": SessionFixedField")
		admin.edit(edit).denies("spec." + field + ": SessionFixedField")
	}
	admin.edit(`Session s`).denies("spec.rig: SessionFixedField")
}

func TestMessagesAreCheckedAsTheyAreAdded(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, session)
	admin.edit(`Session s {messages: [{id: m, text: a}, {id: m, text: b}]}`).denies(`id "m" is used twice`)

	const stranger = `Session s {messages: [{id: m, text: a, primer: worker}]}`
	admin.edit(stranger, client.DryRunAll).warns("DefinitionUnknownPrimer")
	admin.edit(stranger).denies("spec.messages[0].primer: DefinitionUnknownPrimer")

	admin.edit(`Session s {messages: [{id: m, text: a}], closeAgents: [child]}`).isClean()
	admin.edit(`Session s {messages: null, closeAgents: null}`).isClean()
}

func TestATTLIsWarnedOfOnlyUnderGitOps(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review)
	const expiring = `Session s {rig: review, input: go, suspend: true, ttlSecondsAfterFinished: 60}`
	admin.create(expiring, client.DryRunAll).isClean()

	flux, argo := admin.object(expiring), admin.object(expiring)
	flux.SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps"})
	argo.SetAnnotations(map[string]string{"argocd.argoproj.io/tracking-id": "apps:rigger.dev/Session:team/s"})
	for _, object := range []client.Object{flux, argo} {
		admin.do(func(ctx context.Context) error { return admin.client.Create(ctx, object, client.DryRunAll) }).warns("SessionTTLUnderGitOps")
	}
}

// It stops the shared operator, and so must not run in parallel.
func TestWithTheOperatorDown(t *testing.T) {
	admin := newAdmin(t)
	admin.store(lead, worker, review, session, `Session finished {rig: review, input: go, suspend: true}`)
	cluster.StopOperator(t)
	t.Cleanup(func() {
		if t.Failed() {
			cluster.RestartOperator(t)
		}
	})

	for _, refused := range []answer{
		admin.create(`Loop other {}`),
		admin.create(`Session other {rig: review, input: go}`),
		admin.edit(`Loop lead {instructions: Lead.}`),
		admin.edit(`Rig review {limits: {quota: 9}}`),
		admin.edit(`Session s {cancel: true, approvals: [{id: a, decision: Approve}]}`),
	} {
		assert.ErrorContains(t, refused.err, "failed calling webhook")
	}

	admin.edit(`Session s {suspend: null}`).isClean()
	admin.edit(`Session s {suspend: true}`).isClean()
	admin.edit(`Session s {cancel: true}`).isClean()

	finished := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Name: "finished"}}
	patch := client.MergeFrom(finished.DeepCopy())
	finished.Status.Phase = v1alpha1.PhaseCancelled
	require.NoError(t, admin.env.Client.Status().Patch(t.Context(), finished, patch))

	for _, object := range []string{lead, review, session} {
		admin.label(object).isClean()
		admin.delete(object).isClean()
	}

	cluster.RestartOperator(t)
	admin.edit(`Session finished {messages: [{id: m, text: a}]}`).warns("SessionMessageIgnored")
}
