package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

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

func TestSeveralReplicasRollSpreadAndKeepABudget(t *testing.T) {
	objects := render(t, "--set", "replicas=3,postgres.secretName=database")
	var deployment appsv1.Deployment
	var budget policyv1.PodDisruptionBudget
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	require.NoError(t, convert(objects["Deployment/rigger-manager"].Object, &deployment))
	require.NoError(t, convert(objects["PodDisruptionBudget/rigger-manager"].Object, &budget))

	assert.NotContains(t, objects, "PersistentVolumeClaim/rigger-journal")
	assert.EqualValues(t, 3, *deployment.Spec.Replicas)
	assert.Zero(t, deployment.Spec.Strategy.RollingUpdate.MaxUnavailable.IntValue())
	assert.Equal(t, deployment.Spec.Selector, budget.Spec.Selector)
	pod := deployment.Spec.Template.Spec
	require.Len(t, pod.TopologySpreadConstraints, 2)
	for _, spread := range pod.TopologySpreadConstraints {
		assert.Equal(t, deployment.Spec.Selector, spread.LabelSelector)
	}
	assert.Contains(t, pod.Containers[0].Env, corev1.EnvVar{Name: "RIGGER_STORE", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "database"}, Key: "uri"},
	}})
	assert.NotContains(t, strings.Join(pod.Containers[0].Args, " "), "--store")
}
