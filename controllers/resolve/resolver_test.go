package resolve_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
	"github.com/rigger-dev/rigger/controllers/riggertest"
)

var cluster *riggertest.Cluster

func TestMain(m *testing.M) { riggertest.Main(m, &cluster) }

// fixture is a stored Rig, and a Resolver whose reads it sees.
type fixture struct {
	*resolve.Resolver
	t   *testing.T
	env *riggertest.Env
	key types.NamespacedName

	mu    sync.Mutex
	reads []string
	// after runs once the API server has answered a read.
	after func(read string) error
}

// newFixture stores a Rig whose Loops are all primers.
func newFixture(t *testing.T, loops int) *fixture {
	t.Helper()
	f := &fixture{t: t, env: cluster.Env(t)}
	f.key = types.NamespacedName{Namespace: f.env.Namespace, Name: "r"}
	f.Resolver = resolve.New(f, manifest.Environment{Ceilings: manifest.DefaultCeilings()})
	f.applyRig(loops)
	return f
}

func (f *fixture) applyRig(loops int) {
	names := make([]string, loops)
	for i := range names {
		names[i] = fmt.Sprint("loop-", i)
		f.applyLoop(names[i], "first")
	}
	f.env.Apply(fmt.Sprintf(`{apiVersion: rigger.dev/v1alpha1, kind: Rig, metadata: {name: r},
  spec: {loops: [%[1]s], primers: [%[1]s], activePrimer: loop-0, model: {name: m}}}`, strings.Join(names, ",")))
}

func (f *fixture) applyLoop(name, instructions string) {
	f.env.Apply(`{apiVersion: rigger.dev/v1alpha1, kind: Loop, metadata: {name: ` + name + `}, spec: {instructions: ` + instructions + `}}`)
}

func (f *fixture) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	read := key.Name
	if _, partial := object.(*metav1.PartialObjectMetadata); partial {
		read += " metadata"
	}
	return f.saw(read, cluster.Client.Get(ctx, key, object))
}

func (f *fixture) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return f.saw(fmt.Sprintf("%T", list), cluster.Client.List(ctx, list, options...))
}

func (f *fixture) saw(read string, err error) error {
	f.mu.Lock()
	f.reads = append(f.reads, read)
	after := f.after
	f.mu.Unlock()
	if err == nil && after != nil {
		return after(read)
	}
	return err
}

// takeReads returns the reads since the last call.
func (f *fixture) takeReads() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	reads := f.reads
	f.reads = nil
	return reads
}

func (f *fixture) resolve(notBefore time.Time) *manifest.Build {
	f.t.Helper()
	build, err := f.Resolve(f.t.Context(), f.key, notBefore)
	require.NoError(f.t, err)
	return build
}

func TestAnAcknowledgedEditIsAlwaysSeen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	for i := range 20 {
		want := fmt.Sprint("edit-", i)
		f.applyLoop("loop-1", want)
		assert.Equal(t, want, f.resolve(time.Now()).Bundle.Loops["loop-1"].Instructions)
	}
	f.applyRig(3)
	assert.Len(t, f.resolve(time.Now()).Bundle.Loops, 3)
}

func TestALoopThatWasReplacedIsSeen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.resolve(time.Now())
	require.NoError(t, f.env.Client.Delete(t.Context(), &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Name: "loop-0"}}))
	f.applyLoop("loop-0", "second")
	assert.Equal(t, "second", f.resolve(time.Now()).Bundle.Loops["loop-0"].Instructions)
}

func TestNothingIsRedoneWhileNothingChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	start := time.Now()
	first := f.resolve(start)
	require.NotNil(t, first.Definition)
	f.takeReads()

	assert.Same(t, first, f.resolve(start))
	assert.Empty(t, f.takeReads())

	f.env.AwaitLoop("loop-0") // Its status has changed, and not its spec.
	assert.Same(t, first, f.resolve(time.Now()))
	assert.ElementsMatch(t, []string{"r metadata", "loop-0 metadata", "loop-1 metadata"}, f.takeReads())
}

func TestABurstSharesOneReadButNotOneThatBeganTooEarly(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	answered, release := make(chan struct{}, 2), make(chan struct{})
	f.after = func(read string) error {
		if read == "loop-0" {
			answered <- struct{}{}
			<-release
		}
		return nil
	}
	// A caller who gives up leaves its read to go on for the others.
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	ask := func() {
		_, err := f.Resolve(gone, f.key, time.Now())
		require.ErrorIs(t, err, context.Canceled)
	}

	ask()
	<-answered
	f.applyLoop("loop-0", "second")
	edited := time.Now()
	for range 100 {
		ask()
	}
	close(release)

	assert.Equal(t, "second", f.resolve(edited).Bundle.Loops["loop-0"].Instructions)
	assert.ElementsMatch(t, []string{"r", "loop-0", "r metadata", "loop-0 metadata", "loop-0"}, f.takeReads())
}

func TestOfALargeRigOnlyWhatChangedIsFetched(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 20)
	f.resolve(time.Now())
	assert.Equal(t, []string{"r", "*v1alpha1.LoopList"}, f.takeReads())

	f.applyLoop("loop-7", "second")
	require.NoError(t, f.env.Client.Delete(t.Context(), &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{Name: "loop-8"}}))
	build := f.resolve(time.Now())
	assert.ElementsMatch(t, []string{"r metadata", "*v1.PartialObjectMetadataList", "loop-7"}, f.takeReads())
	assert.Equal(t, "second", build.Bundle.Loops["loop-7"].Instructions)
	assert.Contains(t, build.Problems.Summary(), `Loop "loop-8" does not exist`)
}

func TestAFailedReadIsNeitherHiddenNorKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.resolve(time.Now())
	f.applyLoop("loop-0", "second")
	fault, start := errors.New("connection reset"), time.Now()
	for _, failing := range []string{"r metadata", "loop-0 metadata", "loop-0"} {
		f.after = func(read string) error { return map[string]error{failing: fault}[read] }
		_, err := f.Resolve(t.Context(), f.key, start)
		require.ErrorIs(t, err, fault)
	}
	f.after = nil
	assert.Equal(t, "second", f.resolve(start).Bundle.Loops["loop-0"].Instructions)
}

func TestADeletedRigIsFreed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	collected := func(build weak.Pointer[manifest.Build]) func() bool {
		return func() bool { runtime.GC(); return build.Value() == nil }
	}

	forgotten := weak.Make(f.resolve(time.Now()))
	f.Forget(f.key)
	require.Eventually(t, collected(forgotten), time.Minute, time.Millisecond)

	deleted := weak.Make(f.resolve(time.Now()))
	require.NoError(t, f.env.Client.Delete(t.Context(), &v1alpha1.Rig{ObjectMeta: metav1.ObjectMeta{Name: "r"}}))
	assert.Nil(t, f.resolve(time.Now()))
	require.Eventually(t, collected(deleted), time.Minute, time.Millisecond)
	runtime.KeepAlive(f)
}

func TestTheReadAtAdmissionServesTheSessionOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	session := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, UID: "uid", Generation: 1}, Spec: v1alpha1.SessionSpec{Rig: "r", Input: "Go."}}
	admitted, err := f.ForAdmission(t.Context(), session)
	require.NoError(t, err)
	f.takeReads()

	build, err := f.ForSession(t.Context(), session)
	require.NoError(t, err)
	assert.Same(t, admitted, build)
	assert.Empty(t, f.takeReads())

	_, err = f.ForSession(t.Context(), session)
	require.NoError(t, err)
	assert.NotEmpty(t, f.takeReads())
}

func TestOnlyAdmissionByASoleProcessUsesAnEarlierRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sole, noted bool
		admitsOn    string
	}{
		"sole":          {sole: true, admitsOn: "first"},
		"edit noted":    {sole: true, noted: true, admitsOn: "second"},
		"with replicas": {admitsOn: "second"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 1)
			f.Sole = c.sole
			f.resolve(time.Now())
			if c.noted {
				f.NoteEdit()
			}
			f.applyLoop("loop-0", "second")

			session := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, UID: "uid", Generation: 1}, Spec: v1alpha1.SessionSpec{Rig: "r", Input: "Go."}}
			admitted, err := f.ForAdmission(t.Context(), session)
			require.NoError(t, err)
			started, err := f.ForSession(t.Context(), session)
			require.NoError(t, err)
			assert.Equal(t, "second", started.Bundle.Loops["loop-0"].Instructions)
			assert.Equal(t, c.admitsOn, admitted.Bundle.Loops["loop-0"].Instructions)
		})
	}
}

func TestRestoreIgnoresCeilingsAndKeepsNamespacesApart(t *testing.T) {
	t.Parallel()
	original := newFixture(t, 1).resolve(time.Now())
	data, err := json.Marshal(original.Bundle)
	require.NoError(t, err)
	stricter := resolve.New(nil, manifest.Environment{Ceilings: manifest.Ceilings{Depth: 1, Quota: 1}})
	restore := func(namespace string) *manifest.Build {
		build, err := stricter.Restore(namespace, string(data))
		require.NoError(t, err)
		assert.Equal(t, original.Revision(), build.Revision())
		assert.Equal(t, namespace, build.Connections[0].Namespace)
		return build
	}
	first := restore("a")
	assert.Same(t, first, restore("a"))
	assert.NotSame(t, first, restore("b"))

	for _, source := range []string{"", "{}"} {
		_, err = stricter.Restore("a", source)
		assert.ErrorContains(t, err, "the pinned definitions")
	}
}
