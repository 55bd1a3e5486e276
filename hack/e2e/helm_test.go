package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// TestHelmRelease follows one release through its life, on a control plane of its own.
func TestHelmRelease(t *testing.T) {
	r := newRelease(t)
	served := newTenant(t, r.plane, scripted.Says("Done."))
	other := newTenant(t, r.plane, scripted.Says("Done."))
	step := func(name string, run func(t *testing.T)) {
		passed := t.Run(name, func(t *testing.T) {
			served.t, other.t = t, t
			run(t)
		})
		if !passed {
			t.FailNow()
		}
	}

	step("install runs a Session", func(t *testing.T) {
		r.helm(t, "install", chart)
		r.start(t)
		requireRestrictedPod(t, r.plane)
		served.create(served.loop("lead"), served.rig("lead"), served.object("Session", "chat", "rig: team, input: Go., interactive: true"))
		served.await("chat", v1alpha1.PhaseIdle)
	})

	step("upgrade changes CRDs and flags, and keeps the certificate", func(t *testing.T) {
		var before, after corev1.Secret
		require.NoError(t, r.plane.Client.Get(t.Context(), certificateKey, &before))
		r.helm(t, "upgrade", chartWithShortName(t, "rg"), "--set", "maxQuota=70")
		require.NoError(t, r.operator.Managers()[0].Restart(t.Context()))
		require.NoError(t, r.operator.AwaitWebhooks(t.Context()))

		require.NoError(t, r.plane.Client.Get(t.Context(), certificateKey, &after))
		assert.Equal(t, before.Data, after.Data)
		assert.Contains(t, r.kubectl(t, "get", "crd", "rigs.rigger.dev", "-o", "jsonpath={.spec.names.shortNames}"), "rg")
		greedy := served.object("Rig", "greedy", "loops: [lead], primers: [lead], model: {name: m}, limits: {quota: 71}")
		assert.ErrorContains(t, r.plane.Client.Create(t.Context(), greedy), "70 or less")
	})

	step("uninstall keeps objects and journals", func(t *testing.T) {
		r.stop(t)
		r.helm(t, "uninstall")
		assert.True(t, apierrors.IsNotFound(r.plane.Client.Get(t.Context(), managerKey, &appsv1.Deployment{})))
		var claim corev1.PersistentVolumeClaim
		require.NoError(t, r.plane.Client.Get(t.Context(), client.ObjectKey{Namespace: systemNamespace, Name: "rigger-journal"}, &claim))
		assert.Nil(t, claim.DeletionTimestamp)
		served.await("chat", v1alpha1.PhaseIdle)
	})

	step("a reinstall for listed namespaces takes up the journals", func(t *testing.T) {
		r.helm(t, "install", chart, "--set", "namespaces={default,"+served.namespace+"}")
		r.start(t)
		r.kubectl(t, "patch", "session", "chat", "-n", served.namespace, "--type=merge", "-p", `{"spec":{"interactive":false}}`)
		assert.Equal(t, "Done.", served.await("chat", v1alpha1.PhaseSucceeded).Status.Output)
		assert.Equal(t, 1, served.model.Calls())
	})

	step("other namespaces are out of its reach", func(t *testing.T) {
		for _, namespace := range []string{other.namespace, metav1.NamespaceAll} {
			assert.False(t, can(t, r.plane, managerAccount, "get", "secrets", namespace))
			assert.False(t, can(t, r.plane, managerAccount, "list", "sessions.rigger.dev", namespace))
		}
		assert.Equal(t, "Done.", r.kubectl(t, "get", "--raw", transcriptPath(served.namespace, "chat")+"/answer"))
		_, err := r.plane.Kubectl(t.Context(), "get", "--raw", transcriptPath(other.namespace, "chat"))
		assert.ErrorContains(t, err, "the operator does not serve namespace")
		const broken = "loops: [lead, lead]"
		assert.NoError(t, r.plane.Client.Create(t.Context(), other.object("Rig", "broken", broken)))
		assert.True(t, apierrors.IsForbidden(r.plane.Client.Create(t.Context(), served.object("Rig", "broken", broken))))
	})

	step("given a certificate, it needs Roles alone", func(t *testing.T) {
		// The certificate that is there stands in for cert-manager's.
		r.stop(t)
		r.kubectl(t, "delete", "clusterrolebindings", "-l", "app.kubernetes.io/name=rigger")
		r.start(t, "--cert-secret=", "--webhook-service=", "--webhook-configuration=")
		require.NoError(t, r.plane.Client.Delete(t.Context(), served.rig("lead")))
		served.create(served.rig("lead"), served.session("second"))
		served.await("second", v1alpha1.PhaseSucceeded)
	})

	step("the API server takes every value, and the way back", func(t *testing.T) {
		r.stop(t)
		r.helm(t, "upgrade", chart, "--reset-values", "--values", "testdata/every-value.yaml")
		requireRestrictedPod(t, r.plane)
		var deployment appsv1.Deployment
		require.NoError(t, r.plane.Client.Get(t.Context(), managerKey, &deployment))
		pod := deployment.Spec.Template.Spec
		assert.Equal(t, appsv1.RollingUpdateDeploymentStrategyType, deployment.Spec.Strategy.Type)
		assert.Len(t, pod.TopologySpreadConstraints, 2)
		assert.Greater(t, *pod.TerminationGracePeriodSeconds, int64(120))
		assert.NoError(t, r.plane.Client.Get(t.Context(), managerKey, &policyv1.PodDisruptionBudget{}))
		_, err := r.plane.Run(t.Context(), devcluster.Path("bin", "manager"), append(pod.Containers[0].Args, "--version")...)
		assert.NoError(t, err, "the manager must know every flag")

		r.helm(t, "upgrade", chart, "--reset-values")
	})
}

type release struct {
	dir      string
	plane    *devcluster.ControlPlane
	operator *devcluster.Operator
}

func newRelease(t *testing.T) *release {
	t.Helper()
	r := &release{dir: t.TempDir()}
	var err error
	r.plane, err = devcluster.StartControlPlane(r.dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.plane.Stop()) })
	t.Cleanup(func() { r.stop(t) })
	require.NoError(t, r.plane.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   systemNamespace,
		Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}))
	return r
}

func (r *release) start(t *testing.T, args ...string) {
	t.Helper()
	var err error
	r.operator, err = devcluster.RunOperator(t.Context(), r.plane, devcluster.Options{Dir: r.dir, Args: args})
	require.NoError(t, err)
}

func (r *release) stop(t *testing.T) {
	t.Helper()
	if r.operator != nil {
		assert.NoError(t, r.operator.Stop())
		r.operator = nil
	}
}

func (r *release) helm(t *testing.T, command string, args ...string) {
	t.Helper()
	_, err := helm(t, r.plane, command, args...)
	require.NoError(t, err)
}

func (r *release) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := r.plane.Kubectl(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// chartWithShortName returns a later release of the chart, whose Rig CRD differs.
func chartWithShortName(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(chart)))
	const file = "generated/crds/rigger.dev_rigs.yaml"
	crd, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	writeFile(t, dir, file, strings.Replace(string(crd), "singular: rig\n", "singular: rig\n    shortNames: ["+name+"]\n", 1))
	return dir
}
