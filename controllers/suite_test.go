package controllers_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/riggertest"
)

var (
	cluster *riggertest.Cluster
	writes  = &writeCounter{counts: map[string]int{}}
)

func TestMain(m *testing.M) {
	riggertest.Main(m, &cluster, riggertest.WithTransport(writes.wrap))
}

// writeCounter counts the operator's status writes.
type writeCounter struct {
	mu     sync.Mutex
	counts map[string]int
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (c *writeCounter) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if object, ok := strings.CutSuffix(req.URL.Path, "/status"); ok {
			c.mu.Lock()
			c.counts[object]++
			c.mu.Unlock()
		}
		return next.RoundTrip(req)
	})
}

// to takes a path such as "rigs/review".
func (c *writeCounter) to(env *riggertest.Env, path string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts["/apis/rigger.dev/v1alpha1/namespaces/"+env.Namespace+"/"+path]
}

func document(kind, name, spec string) string {
	return "---\n{apiVersion: rigger.dev/v1alpha1, kind: " + kind + ", metadata: {name: " + name + "}, spec: " + spec + "}\n"
}

func ready(conditions []metav1.Condition) metav1.Condition {
	return *meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
}

// assertHealth checks how Flux and Helm see an object.
func assertHealth(t *testing.T, want status.Status, object client.Object) {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	require.NoError(t, err)
	result, err := status.Compute(&unstructured.Unstructured{Object: fields})
	require.NoError(t, err)
	assert.Equal(t, want, result.Status)
}
