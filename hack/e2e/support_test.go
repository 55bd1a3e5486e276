package e2e

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

const (
	patience = time.Minute
	tick     = 25 * time.Millisecond

	systemNamespace = "rigger-system"
	managerAccount  = "system:serviceaccount:rigger-system:rigger-manager"
)

var managerKey = client.ObjectKey{Namespace: systemNamespace, Name: "rigger-manager"}

// tenant is a namespace with a scripted model of its own.
type tenant struct {
	t         *testing.T
	plane     *devcluster.ControlPlane
	namespace string
	model     *scripted.Model
	modelURL  string
}

func newTenant(t *testing.T, plane *devcluster.ControlPlane, script scripted.Script) *tenant {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "tenant-"}}
	require.NoError(t, plane.Client.Create(t.Context(), namespace))
	model := scripted.New(script, scripted.WithKey("key"))
	server := httptest.NewServer(model)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	require.NoError(t, plane.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "model"},
		StringData: map[string]string{"key": "key"},
	}))
	return &tenant{t: t, plane: plane, namespace: namespace.Name, model: model, modelURL: server.URL}
}

// object builds a Loop, Rig or Session from the YAML fields of its spec.
func (n *tenant) object(kind, name, spec string) *unstructured.Unstructured {
	n.t.Helper()
	return parse(n.t, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %s}\nspec: {%s}",
		v1alpha1.GroupVersion, kind, name, n.namespace, spec))[0]
}

func (n *tenant) loop(name string, delegates ...string) *unstructured.Unstructured {
	return n.object("Loop", name, fmt.Sprintf("instructions: You are %s., delegates: [%s]", name, strings.Join(delegates, ",")))
}

// rig builds the Rig "team", whose primer is the first Loop.
func (n *tenant) rig(loops ...string) *unstructured.Unstructured {
	return n.object("Rig", "team", fmt.Sprintf("loops: [%s], primers: [%s], model: {name: m, baseURL: %q, apiKeySecretRef: {name: model, key: key}}",
		strings.Join(loops, ","), loops[0], n.modelURL))
}

func (n *tenant) session(name string) *unstructured.Unstructured {
	return n.object("Session", name, "rig: team, input: Go.")
}

func (n *tenant) create(objects ...*unstructured.Unstructured) {
	n.t.Helper()
	for _, object := range objects {
		require.NoError(n.t, n.plane.Client.Create(n.t.Context(), object))
	}
}

// await returns the Session once its status is current and shows the phase.
func (n *tenant) await(name string, phase v1alpha1.Phase) *v1alpha1.Session {
	n.t.Helper()
	var session v1alpha1.Session
	require.EventuallyWithT(n.t, func(t *assert.CollectT) {
		require.NoError(t, n.plane.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.namespace, Name: name}, &session))
		require.Equal(t, session.Generation, session.Status.ObservedGeneration)
		require.Equal(t, phase, session.Status.Phase, session.Status.Conditions)
	}, patience, tick)
	return &session
}

func parse(t *testing.T, manifests string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := ssautils.ReadObjects(strings.NewReader(manifests))
	require.NoError(t, err)
	require.NotEmpty(t, objects)
	return objects
}

func kustomize(t *testing.T, dir string) []*unstructured.Unstructured {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), "kustomize", dir)
	require.NoError(t, err)
	return parse(t, out)
}

// helm runs Helm on the release "rigger".
func helm(t *testing.T, plane *devcluster.ControlPlane, command string, args ...string) (string, error) {
	t.Helper()
	require.NotEmpty(t, os.Getenv("HELM"), "HELM must name the helm binary; `make test` sees to that")
	return plane.Run(t.Context(), os.Getenv("HELM"), append([]string{command, "rigger", "--namespace", systemNamespace}, args...)...)
}

func writeFile(t *testing.T, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

// can asks the API server whether user may do something, written as kubectl takes
// it: resource[.group][/subresource].
func can(t require.TestingT, plane *devcluster.ControlPlane, user, verb, resource, namespace string) bool {
	attributes := &authorizationv1.ResourceAttributes{Verb: verb, Namespace: namespace}
	resource, attributes.Subresource, _ = strings.Cut(resource, "/")
	attributes.Resource, attributes.Group, _ = strings.Cut(resource, ".")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: attributes}}
	require.NoError(t, plane.Client.Create(context.Background(), review))
	return review.Status.Allowed
}

// admitPod offers the installed Deployment's Pod, as changed, to Pod Security admission.
func admitPod(t *testing.T, plane *devcluster.ControlPlane, change func(*corev1.PodSpec)) error {
	t.Helper()
	var deployment appsv1.Deployment
	require.NoError(t, plane.Client.Get(t.Context(), managerKey, &deployment))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "manager"}, Spec: deployment.Spec.Template.Spec}
	change(&pod.Spec)
	return plane.Client.Create(t.Context(), pod, client.DryRunAll)
}

func requireRestrictedPod(t *testing.T, plane *devcluster.ControlPlane) {
	t.Helper()
	require.NoError(t, admitPod(t, plane, func(*corev1.PodSpec) {}))
	err := admitPod(t, plane, func(pod *corev1.PodSpec) { pod.SecurityContext = nil })
	require.ErrorContains(t, err, `violates PodSecurity "restricted`, "the level is not being enforced")
}
