package transcripts_test

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

const (
	patience    = time.Minute
	headerValue = "literal-header-value"
)

// cluster is shared. Tests that restart its operator are not parallel.
var cluster *riggertest.Cluster

func TestMain(m *testing.M) { riggertest.Main(m, &cluster) }

// fixture is a namespace, and an administrator's client of the API.
type fixture struct {
	*riggertest.Env
	t   testing.TB
	ctx context.Context
	api *transcript.Client
}

func newFixture(t testing.TB) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	return &fixture{Env: cluster.Env(t), t: t, ctx: ctx, api: newClient(t, func(*rest.Config) {})}
}

func newClient(t testing.TB, edit func(*rest.Config)) *transcript.Client {
	config := rest.CopyConfig(cluster.Config)
	edit(config)
	c, err := transcript.NewClient(config)
	require.NoError(t, err)
	return c
}

// team defines the Rig "team", whose lead hands one job to a worker.
func (f *fixture) team(leadAnswer string, worker scripted.Script) {
	f.Script(scripted.BySystem(map[string]scripted.Script{
		"lead":   scripted.Steps(scripted.Does(scripted.Start("worker", "Work.")), scripted.Says(leadAnswer)),
		"worker": worker,
	}))
	f.apply("Loop", "worker", `{instructions: worker}`)
	f.apply("Loop", "lead", `{instructions: lead, delegates: [worker]}`)
	f.apply("Rig", "team", `{loops: [lead, worker], primers: [lead], model: {name: m}}`)
}

// solo defines the Rig "team" with one Loop, which has these further fields.
func (f *fixture) solo(fields string) {
	f.apply("Loop", "lead", `{instructions: lead, `+fields+`}`)
	f.apply("Rig", "team", `{loops: [lead], primers: [lead], model: {name: m}}`)
}

func (f *fixture) apply(kind, name, spec string) {
	f.t.Helper()
	f.Apply(fmt.Sprintf("{apiVersion: rigger.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, spec))
}

// start creates the Session "s", with further fields of its spec.
func (f *fixture) start(fields string) {
	f.t.Helper()
	f.apply("Session", "s", "{rig: team, input: Go., "+fields+"}")
}

func (f *fixture) key() types.NamespacedName {
	return types.NamespacedName{Namespace: f.Namespace, Name: "s"}
}

func (f *fixture) session() *v1alpha1.Session {
	return &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "s"}}
}

func (f *fixture) journalID() identity.SessionID {
	return identity.SessionID(f.AwaitSession("s", func(s *v1alpha1.Session) bool { return s.Status.Phase != "" }).UID)
}

func (f *fixture) patch(spec string) {
	f.t.Helper()
	require.NoError(f.t, f.Client.Patch(f.ctx, f.session(), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func (f *fixture) path(subresource string) string {
	return transcript.Path + "/namespaces/" + f.Namespace + "/transcripts/s" + subresource
}

// raw begins a request as `kubectl get --raw` does.
func (f *fixture) raw(uri string) *rest.Request {
	return corev1client.NewForConfigOrDie(cluster.Config).RESTClient().Get().RequestURI(uri)
}

func (f *fixture) records(query transcript.Query) []event.Record {
	f.t.Helper()
	records, err := collect(f.api.Records(f.ctx, f.key(), query))
	require.NoError(f.t, err)
	return records
}

func collect(records iter.Seq2[event.Record, error]) (all []event.Record, _ error) {
	for record, err := range records {
		if err != nil {
			return all, err
		}
		all = append(all, record)
	}
	return all, nil
}

// follower follows the Session at the test's pace.
type follower struct {
	t    testing.TB
	pull func() (event.Record, error, bool)
	// records holds all that it has read but drafts.
	records []event.Record
}

func (f *fixture) follow(api *transcript.Client) *follower {
	pull, stop := iter.Pull2(api.Records(f.ctx, f.key(), transcript.Query{Follow: true}))
	f.t.Cleanup(stop)
	return &follower{t: f.t, pull: pull}
}

// next reads on to the next event of a type.
func next[E event.Event](f *follower) E {
	f.t.Helper()
	for {
		record, err, ok := f.pull()
		require.NoError(f.t, err)
		require.True(f.t, ok, "the log ended before a %T", *new(E))
		if record.Sequence > 0 {
			f.records = append(f.records, record)
		}
		if wanted, ok := record.Event.(E); ok {
			return wanted
		}
	}
}

// end reads on to the end of the log, and returns its error.
func (f *follower) end() error {
	for {
		if _, err, ok := f.pull(); err != nil || !ok {
			return err
		}
	}
}
