//go:build postgres

package scaling

import (
	"context"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// batch is a namespace of Sessions, with a model and a tool server of its own.
type batch struct {
	*script
	t         testing.TB
	client    client.Client
	namespace string
	size      int
}

func (f *fleet) newBatch(t testing.TB) *batch {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "batch-"}}
	require.NoError(t, f.Client.Create(t.Context(), namespace))
	b := &batch{script: newScript(), t: t, client: f.Client, namespace: namespace.Name}
	model := httptest.NewServer(scripted.New(b.model))
	t.Cleanup(func() {
		b.advance(stages)
		model.Close()
	})
	tools := mcptest.Start(t, map[string]mcptest.Tool{"write": b.write})
	b.define("Loop", "worker", "instructions: You work., mcpServers: [{name: tools, url: %q, tools: [{name: write}]}]", tools.StatelessURL)
	b.define("Loop", "lead", "instructions: You lead., delegates: [worker]")
	b.define("Rig", "team", "loops: [lead, worker], primers: [lead], limits: {quota: 2}, model: {name: m, baseURL: %q}", model.URL)
	return b
}

// hold starts so many Sessions, and returns once each has calls held in flight.
func (f *fleet) hold(t *testing.T, size int) *batch {
	t.Helper()
	b := f.newBatch(t)
	b.add(size)
	b.awaitHeld()
	return b
}

func (b *batch) define(kind, name, spec string, args ...any) {
	b.t.Helper()
	var object unstructured.Unstructured
	require.NoError(b.t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}",
		v1alpha1.GroupVersion, kind, name, b.namespace, fmt.Sprintf(spec, args...)), &object))
	require.NoError(b.t, b.client.Create(b.t.Context(), &object))
}

func (b *batch) add(sessions int) {
	b.t.Helper()
	var creates errgroup.Group
	creates.SetLimit(16)
	for range sessions {
		s := &v1alpha1.Session{
			ObjectMeta: metav1.ObjectMeta{Namespace: b.namespace, Name: fmt.Sprint("run-", b.size)},
			Spec:       v1alpha1.SessionSpec{Rig: "team", Input: fmt.Sprint(b.size, "/0")},
		}
		creates.Go(func() error { return b.client.Create(b.t.Context(), s) })
		b.size++
	}
	require.NoError(b.t, creates.Wait())
}

func (b *batch) awaitHeld() {
	b.t.Helper()
	require.Eventually(b.t, func() bool { return b.allHeld(b.size) }, patience, tick, "not every Session made its next call")
}

func (b *batch) list(t require.TestingT) []v1alpha1.Session {
	var list v1alpha1.SessionList
	require.NoError(t, b.client.List(context.Background(), &list, client.InNamespace(b.namespace)))
	return list.Items
}

// awaitReason waits until so many Sessions give that reason in their Ready condition.
func (b *batch) awaitReason(reason string, sessions int) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		reasons := map[string]int{}
		for _, s := range b.list(t) {
			if ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
				reasons[ready.Reason]++
			}
		}
		require.Equal(t, sessions, reasons[reason], reasons)
	}, patience, 2*tick)
}

func (b *batch) versions() map[string]string {
	versions := map[string]string{}
	for _, s := range b.list(b.t) {
		versions[s.Name] = s.ResourceVersion
	}
	return versions
}

// finish lets the Sessions run to their ends, and checks what must hold after any
// fault. It returns how many model calls were repeated, and how many writes made.
func (b *batch) finish() (repeats, writes int) {
	b.t.Helper()
	b.advance(stages)
	b.awaitReason(string(v1alpha1.PhaseSucceeded), b.size)
	for _, s := range b.list(b.t) {
		number := s.Name[len("run-"):]
		require.Equal(b.t, number+"/1 "+number+"/2", s.Status.Output)
		require.EqualValues(b.t, 2, s.Status.Quota.Used)
		require.Len(b.t, s.Status.Children, 2)
		require.Equal(b.t, map[string]int64{"DelegateQuotaExceeded": 1}, s.Status.Refusals)
	}
	arrived, _ := b.calls()
	for c, times := range arrived {
		require.Less(b.t, c.agent, 3, "a child ran beyond the quota")
		if c.stage == workerWrites {
			require.Equal(b.t, 1, times, "a write was repeated")
			writes++
		}
		repeats += times - 1
	}
	return repeats, writes
}

// finishWithNoRepeat is finish for a handover, which must go unnoticed.
func (b *batch) finishWithNoRepeat() {
	b.t.Helper()
	repeats, writes := b.finish()
	assert.Zero(b.t, repeats)
	assert.Equal(b.t, 2*b.size, writes)
}
