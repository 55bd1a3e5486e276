package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rigger-dev/rigger/hack/devcluster"
)

var chart = devcluster.Path("config", "chart")

func TestChartRendersWhatKustomizeDoes(t *testing.T) {
	want := byName(kustomize(t, devcluster.Path("config", "default")))
	// Helm makes the namespace itself, and alone needs telling what to keep.
	delete(want, "Namespace/rigger-system")
	got := render(t)
	for _, object := range got {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
	}
	assert.Equal(t, want, got)
}

func TestTwoRendersAreIdentical(t *testing.T) {
	args := []string{chart, "--values", "testdata/every-value.yaml"}
	first, err := helm(t, cluster.ControlPlane, "template", args...)
	require.NoError(t, err)
	second, err := helm(t, cluster.ControlPlane, "template", args...)
	require.NoError(t, err)
	assert.Equal(t, first, second)
}

func TestChartRefusesBadValues(t *testing.T) {
	for value, want := range map[string]string{
		"replicas=2":           "SQLite allows one replica",
		"postgres.secret=db":   "secret",
		"namespaces={Team_A}":  "does not match pattern",
		"drainTimeoutSeconds=": "drainTimeoutSeconds",
	} {
		_, err := helm(t, cluster.ControlPlane, "template", chart, "--set", value)
		require.Error(t, err, value)
		// The first line repeats the command.
		_, cause, _ := strings.Cut(err.Error(), "\n")
		assert.Contains(t, cause, want)
	}
}

func TestListedNamespacesWithCertManagerBindNoClusterRole(t *testing.T) {
	objects := render(t, "--set", "namespaces={a,b},certManager.enabled=true")
	for name, object := range objects {
		assert.NotEqual(t, "ClusterRoleBinding", object.GetKind(), name)
	}
	assert.NotContains(t, objects, "Secret/rigger-webhook-cert", "cert-manager makes the Secret")
	assert.Contains(t, objects, "Issuer/rigger-self-signed")
	hosts, _, err := unstructured.NestedStringSlice(objects["Certificate/rigger-webhook-cert"].Object, "spec", "dnsNames")
	require.NoError(t, err)
	assert.Equal(t, []string{webhookHost}, hosts)
	assert.Equal(t, certificateKey.String(),
		objects["ValidatingWebhookConfiguration/"+webhooksKey.Name].GetAnnotations()["cert-manager.io/inject-ca-from"])
}

func render(t *testing.T, args ...string) map[string]*unstructured.Unstructured {
	t.Helper()
	out, err := helm(t, cluster.ControlPlane, "template", append([]string{chart}, args...)...)
	require.NoError(t, err)
	return byName(parse(t, out))
}

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[object.GetKind()+"/"+object.GetName()] = object
	}
	return named
}
