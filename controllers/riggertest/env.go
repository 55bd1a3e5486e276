package riggertest

import (
	"context"
	"net"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// Env is one test's share of a Cluster: a namespace and a scripted model. Its
// methods fail the test on any error.
type Env struct {
	// Cluster is the control plane and the operator.
	Cluster *Cluster
	// Namespace is the test's own.
	Namespace string
	// Client is an administrator's, uncached, and confined to Namespace.
	Client client.Client
	// Model plays the Script, and records its requests.
	Model *scripted.Model
	// ModelURL is the baseURL at which Model speaks every provider's API.
	ModelURL string

	t         testing.TB
	script    atomic.Pointer[scripted.Script]
	redirects map[string]string
}

// Start gives a test a Cluster of its own, which is closed when the test ends.
func Start(t testing.TB, options ...Option) *Env {
	t.Helper()
	cluster, err := NewCluster(options...)
	must(t, err, "start a cluster")
	t.Cleanup(func() { must(t, cluster.Close(), "close the cluster") })
	return cluster.Env(t)
}

// Env makes a namespace and a model for a test, which may be a parallel one.
func (c *Cluster) Env(t testing.TB) *Env {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	must(t, c.Client.Create(t.Context(), namespace), "create a namespace")

	e := &Env{Cluster: c, Namespace: namespace.Name, Client: client.NewNamespacedClient(c.Client, namespace.Name), t: t, redirects: map[string]string{}}
	e.Script(func(context.Context, scripted.Request) (inference.Reply, error) {
		return scripted.Fail(inference.Rejected, "the test has set no script; call Env.Script")
	})
	e.Model = scripted.New(e.play, scripted.WithRecording())

	server := httptest.NewUnstartedServer(e.Model)
	// A script that waits on its context is released when the test ends.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	e.ModelURL = server.URL + "/v1"
	return e
}

// Script sets how the model answers from now on.
func (e *Env) Script(script scripted.Script) { e.script.Store(&script) }

func (e *Env) play(ctx context.Context, req scripted.Request) (inference.Reply, error) {
	return (*e.script.Load())(ctx, req)
}

// ClientAs returns a client for a user who has just these rights in Namespace.
func (e *Env) ClientAs(user string, rules ...rbacv1.PolicyRule) client.Client {
	e.t.Helper()
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{GenerateName: "user-"}, Rules: rules}
	must(e.t, e.Client.Create(e.t.Context(), role), "create a Role")
	must(e.t, e.Client.Create(e.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}},
	}), "create a RoleBinding")

	config := rest.CopyConfig(e.Cluster.Config)
	config.Impersonate.UserName = user
	c, err := newClient(config)
	must(e.t, err, "make a client")
	if len(rules) > 0 {
		e.awaitRight(c, rules[0])
	}
	return client.NewNamespacedClient(c, e.Namespace)
}

// awaitRight waits for the API server's authoriser to learn of a new binding.
func (e *Env) awaitRight(c client.Client, rule rbacv1.PolicyRule) {
	e.t.Helper()
	first := func(values []string) string { return append(slices.Clip(values), "")[0] }
	action := &authorizationv1.ResourceAttributes{
		Namespace: e.Namespace, Verb: first(rule.Verbs), Group: first(rule.APIGroups), Resource: first(rule.Resources), Name: first(rule.ResourceNames),
	}
	must(e.t, wait.PollUntilContextTimeout(e.t.Context(), 5*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: action}}
		err := c.Create(ctx, review)
		return review.Status.Allowed, err
	}), "wait for the user's rights")
}

func must(t testing.TB, err error, action string) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", action, err)
	}
}
