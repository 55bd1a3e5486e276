package riggertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestWithoutAssetsTheErrorGivesTheMend(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", "")
	_, err := riggertest.NewCluster()
	assert.ErrorContains(t, err, "export KUBEBUILDER_ASSETS=")
}

func TestTheKit(t *testing.T) {
	cluster := riggertest.Start(t).Cluster

	t.Run("points every connection at the test's own servers", func(t *testing.T) {
		env := cluster.Env(t)
		env.Redirect("http://tools:8080/mcp", env.ModelURL+"/tools")
		env.Redirect("http://auditor", env.ModelURL+"/auditor")
		env.ApplyFiles("../manifest/testdata/everything.yaml")

		build, err := resolve.New(cluster.Client, manifest.Environment{}).Resolve(t.Context(), client.ObjectKey{Namespace: env.Namespace, Name: "review"}, time.Now())
		require.NoError(t, err)
		assert.ElementsMatch(t, []connect.Connection{
			{Namespace: env.Namespace, URL: env.ModelURL},
			{Namespace: env.Namespace, URL: env.ModelURL + "/tools"},
			{Namespace: env.Namespace, URL: env.ModelURL + "/auditor"},
		}, build.Connections)
	})

	t.Run("runs production manifests with no provider and no key", func(t *testing.T) {
		env := cluster.Env(t)
		env.Script(scripted.ByModel(map[string]scripted.Script{
			"large": scripted.Steps(scripted.Does(scripted.Start("worker", "Check the tests.")), scripted.Says("Approved.")),
			"small": scripted.Says("The tests pass."),
		}))
		env.ApplyFiles("testdata")

		session := env.Run("review", "Review this change.")
		riggertest.CheckConditions(t, session.Generation, session.Status.Conditions)
		assert.Equal(t, v1alpha1.PhaseSucceeded, session.Status.Phase)
		assert.Equal(t, "Approved.", session.Status.Output)
		require.Equal(t, 3, env.Model.Calls())
		assert.Equal(t, []string{"The tests pass."}, env.Model.Requests()[2].Responses())
	})

	t.Run("says when a test has no script", func(t *testing.T) {
		env := cluster.Env(t)
		env.ApplyFiles("testdata")
		ready := meta.FindStatusCondition(env.Run("review", "Review this change.").Status.Conditions, v1alpha1.ConditionReady)
		assert.Contains(t, ready.Message, "call Env.Script")
	})

	t.Run("applies other kinds to the test's namespace", func(t *testing.T) {
		env := cluster.Env(t)
		env.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: tools, namespace: production}, stringData: {token: t}}`)
		assert.NoError(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "tools"}, &corev1.Secret{}))
	})
}
