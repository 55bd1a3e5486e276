package sessions_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/controllers/sessions"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal"
)

const (
	patience = time.Minute
	tick     = 20 * time.Millisecond
)

// cluster is shared. Tests that restart its operator are not parallel.
var cluster *riggertest.Cluster

func TestMain(m *testing.M) {
	riggertest.Main(m, &cluster, riggertest.WithTransport(interceptStatusWrites))
}

// restartWith restarts the operator with other options for the rest of a test.
func restartWith(t *testing.T, edit func(*sessions.Options)) {
	t.Helper()
	restartOperator(t, riggertest.WithOptions(func(o *controllers.Options) { edit(&o.Sessions) }))
}

func restartOperator(t *testing.T, option riggertest.Option) {
	t.Helper()
	cluster.RestartOperator(t, option)
	t.Cleanup(func() { cluster.RestartOperator(t) })
}

// team is a namespace with the Rig "team": a Managed lead and its workers.
type team struct {
	*riggertest.Env
	t *testing.T
	// writes counts the operator's writes of Sessions' status, and failWrite, if
	// set, gives the HTTP status to fail the nth with, or 0.
	writes    atomic.Int64
	failWrite atomic.Pointer[func(n int64) int]
}

var teams sync.Map // By namespace.

func newTeam(t *testing.T, lead, worker scripted.Script) *team {
	t.Helper()
	m := &team{Env: cluster.Env(t), t: t}
	teams.Store(m.Namespace, m)
	m.Script(scripted.BySystem(map[string]scripted.Script{"lead": lead, "worker": worker}))
	m.apply("Loop", "worker", `{instructions: worker}`)
	m.apply("Loop", "lead", `{instructions: lead, delegates: [worker], delegation: {style: Managed}}`)
	m.apply("Rig", "team", `{loops: [lead, worker], primers: [lead], model: {name: m}, limits: {quota: 400}}`)
	// Nothing of one test may wake up during another.
	t.Cleanup(func() { assert.NoError(t, m.Client.DeleteAllOf(context.Background(), &v1alpha1.Session{})) })
	return m
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func interceptStatusWrites(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		namespace, _, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/apis/rigger.dev/v1alpha1/namespaces/"), "/sessions/")
		found, _ := teams.Load(namespace)
		if m, ok := found.(*team); ok && strings.HasSuffix(req.URL.Path, "/status") {
			if n, fail := m.writes.Add(1), m.failWrite.Load(); fail != nil && (*fail)(n) != 0 {
				response := httptest.NewRecorder()
				http.Error(response, "injected", (*fail)(n))
				return response.Result(), nil
			}
		}
		return next.RoundTrip(req)
	})
}

func (m *team) apply(kind, name, spec string) {
	m.t.Helper()
	m.Apply(fmt.Sprintf("{apiVersion: rigger.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, spec))
}

// start creates a Session of the team, with further fields of its spec.
func (m *team) start(name, fields string) {
	m.t.Helper()
	m.apply("Session", name, "{rig: team, input: Go., "+fields+"}")
}

func (m *team) named(name string) *v1alpha1.Session {
	return &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: name}}
}

// patch merges YAML fields into a Session's spec.
func (m *team) patch(name, fields string) {
	m.t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("{spec: {" + fields + "}}"))
	require.NoError(m.t, err)
	require.NoError(m.t, m.Client.Patch(m.t.Context(), m.named(name), client.RawPatch(types.MergePatchType, patch)))
}

// await also checks the conditions of the Session that it returns.
func (m *team) await(name string, phase v1alpha1.Phase) *v1alpha1.Session {
	m.t.Helper()
	s := m.Await(name, phase)
	riggertest.CheckConditions(m.t, s.Generation, s.Status.Conditions)
	assert.Equal(m.t, phase.Finished(), meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionFinished))
	return s
}

func (m *team) awaitReason(name, reason string) *v1alpha1.Session {
	m.t.Helper()
	s := m.AwaitSession(name, func(s *v1alpha1.Session) bool {
		return s.Status.ObservedGeneration == s.Generation && ready(s).Reason == reason
	})
	riggertest.CheckConditions(m.t, s.Generation, s.Status.Conditions)
	return s
}

func (m *team) awaitEvent(reason string) (note string) {
	m.t.Helper()
	require.EventuallyWithT(m.t, func(t *assert.CollectT) {
		var list eventsv1.EventList
		require.NoError(t, m.Client.List(m.t.Context(), &list, client.MatchingFields{"reason": reason}))
		require.NotEmpty(t, list.Items)
		note = list.Items[0].Note
	}, patience, tick)
	return note
}

func awaitNoJournal(t *testing.T, s *v1alpha1.Session) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := cluster.Store().Stat(t.Context(), identity.SessionID(s.UID))
		require.ErrorIs(c, err, journal.ErrNotFound)
	}, patience, tick)
}

func ready(s *v1alpha1.Session) metav1.Condition {
	if condition := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// fanOut starts n workers in one reply, and then answers.
func fanOut(n int) scripted.Script {
	starts := make([]inference.ToolCall, n)
	for i := range starts {
		starts[i] = scripted.Start("worker", "Work.")
	}
	return scripted.Steps(scripted.Does(starts...), scripted.Says("Done."))
}

func echo(_ context.Context, req scripted.Request) (inference.Reply, error) {
	return scripted.Say("Re: " + req.Input())
}

var worked = scripted.Says("Worked.")
