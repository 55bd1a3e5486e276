package admission_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/riggertest"
)

var (
	cluster *riggertest.Cluster
	// operator records what the operator asks of the API server.
	operator = &requestLog{}
)

func TestMain(m *testing.M) {
	riggertest.Main(m, &cluster, riggertest.WithTransport(operator.wrap))
}

type requestLog struct {
	mu    sync.Mutex
	lines []string
	// cutOff holds the namespaces in which reads and access reviews fail.
	cutOff sync.Map
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (l *requestLog) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if req.Method == http.MethodGet || strings.HasSuffix(req.URL.Path, "accessreviews") {
			l.mu.Lock()
			l.lines = append(l.lines, req.URL.Path)
			l.mu.Unlock()
			_, path, _ := strings.Cut(req.URL.Path, "/namespaces/")
			namespace, _, _ := strings.Cut(path, "/")
			if _, cut := l.cutOff.Load(namespace); cut {
				return nil, errors.New("the API server is out of reach")
			}
		}
		return next.RoundTrip(req)
	})
}

// asked returns the reads and access reviews in a namespace.
func (l *requestLog) asked(namespace string) (paths []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines {
		if _, path, ok := strings.Cut(line, "/namespaces/"+namespace+"/"); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// author writes objects, each given as "Kind name {spec}", exactly as they stand.
// MODEL in a spec is a model on loopback.
type author struct {
	t        *testing.T
	env      *riggertest.Env
	client   client.Client
	warnings []string
}

func newAdmin(t *testing.T) *author {
	t.Helper()
	return (&author{t: t, env: cluster.Env(t)}).impersonate("")
}

// as returns an author who may write Rigger's kinds, and has the further rights.
func (a *author) as(user string, rights ...rbacv1.PolicyRule) *author {
	a.env.ClientAs(user, append(rights, rbacv1.PolicyRule{
		APIGroups: []string{"rigger.dev"}, Resources: []string{"loops", "rigs", "sessions"}, Verbs: []string{"get", "create", "patch"},
	})...)
	return a.impersonate(user)
}

func (a *author) impersonate(user string) *author {
	next := &author{t: a.t, env: a.env}
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName, config.WarningHandlerWithContext = user, next
	var err error
	next.client, err = client.New(config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
	require.NoError(a.t, err)
	return next
}

func (a *author) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	a.warnings = append(a.warnings, text)
}

func (a *author) object(text string) *unstructured.Unstructured {
	a.t.Helper()
	words := strings.SplitN(text+" ", " ", 3)
	var spec any
	require.NoError(a.t, yaml.Unmarshal([]byte(strings.ReplaceAll(words[2], "MODEL", `{name: m, baseURL: "`+a.env.ModelURL+`"}`)), &spec))
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(words[0]))
	object.SetNamespace(a.env.Namespace)
	object.SetName(words[1])
	return object
}

func (a *author) do(write func(context.Context) error) answer {
	a.warnings = nil
	err := write(a.t.Context())
	return answer{a.t, err, strings.Join(a.warnings, "\n")}
}

func (a *author) create(text string, options ...client.CreateOption) answer {
	return a.do(func(ctx context.Context) error { return a.client.Create(ctx, a.object(text), options...) })
}

// edit merges the spec into the stored one.
func (a *author) edit(text string, options ...client.PatchOption) answer {
	return a.do(func(ctx context.Context) error { return a.client.Patch(ctx, a.object(text), client.Merge, options...) })
}

func (a *author) label(text string) answer {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"team": "ops"}}}`))
	return a.do(func(ctx context.Context) error { return a.client.Patch(ctx, a.object(text), patch) })
}

func (a *author) delete(text string, options ...client.DeleteOption) answer {
	return a.do(func(ctx context.Context) error { return a.client.Delete(ctx, a.object(text), options...) })
}

func (a *author) store(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		require.NoError(a.t, a.create(text).err, text)
	}
}

// answer is what the API server said to a write.
type answer struct {
	t        *testing.T
	err      error
	warnings string
}

func (a answer) isClean() {
	a.t.Helper()
	require.NoError(a.t, a.err)
	assert.Empty(a.t, a.warnings)
}

func (a answer) warns(texts ...string) {
	a.t.Helper()
	require.NoError(a.t, a.err)
	for _, text := range texts {
		assert.Contains(a.t, a.warnings, text)
	}
}

func (a answer) denies(texts ...string) {
	a.t.Helper()
	require.True(a.t, apierrors.IsForbidden(a.err), "want a 403, got %v", a.err)
	assert.NotContains(a.t, a.err.Error(), "immutable")
	for _, text := range texts {
		assert.ErrorContains(a.t, a.err, text)
	}
}
