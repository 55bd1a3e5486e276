package riggertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/controllers/riggertest"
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

	t.Run("applies everything to the test's namespace", func(t *testing.T) {
		env := cluster.Env(t)
		env.ApplyFiles("testdata")
		env.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: tools, namespace: production}, stringData: {token: t}}`)
		env.AwaitRig("review", func(rig *v1alpha1.Rig) bool { return rig.Status.Revision != "" })
		assert.NoError(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "tools"}, &corev1.Secret{}))
	})
}
