package telemetry_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// private is in every text of a Session, and must be in no span.
const private = "private-text"

// cluster is shared, as the metrics are, so no test that uses it is parallel.
var cluster *riggertest.Cluster

func TestMain(m *testing.M) { riggertest.Main(m, &cluster) }

// review is a Session whose lead is refused one child and given another. The
// worker's first model call fails, and its tool call needs an approval.
type review struct {
	*riggertest.Env
	t       *testing.T
	waiting *v1alpha1.Session
}

// startReview returns once the Session awaits its approval, and so is unloaded.
func startReview(t *testing.T) *review {
	r := &review{Env: cluster.Env(t), t: t}
	t.Cleanup(func() { require.NoError(t, r.Client.DeleteAllOf(context.Background(), &v1alpha1.Session{})) })
	var failed atomic.Bool
	work := scripted.Steps(scripted.Does(scripted.Call("echo", scripted.Args{"text": private})), scripted.Says(private))
	r.Script(scripted.ByModel(map[string]scripted.Script{
		"large": scripted.Steps(
			scripted.Does(scripted.Start(private, private), scripted.Start("worker", private, scripted.Args{"name": private})),
			scripted.Says(private),
		),
		"small": func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
			if !failed.Swap(true) {
				return scripted.Fail(inference.Transient, private)
			}
			return work(ctx, req)
		},
	}))
	tools := mcptest.Start(t, map[string]mcptest.Tool{"echo": mcptest.Echo})
	r.apply("Loop", "worker", fmt.Sprintf(`{instructions: %s, model: {name: small}, mcpServers: [{name: tools, url: %q,
		headers: [{name: X-Key, value: %[1]s}], tools: [{name: echo, approval: Always}]}]}`, private, tools.URL))
	r.apply("Loop", "lead", `{instructions: `+private+`, delegates: [worker]}`)
	r.apply("Rig", "team", `{loops: [lead, worker], primers: [lead], model: {name: large}}`)
	r.apply("Session", "review", `{rig: team, input: `+private+`}`)
	r.waiting = r.Await("review", v1alpha1.PhaseAwaitingApproval)
	return r
}

func (r *review) apply(kind, name, spec string) {
	r.Apply(fmt.Sprintf("{apiVersion: rigger.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, spec))
}

func (r *review) finish() *v1alpha1.Session {
	patch := fmt.Appendf(nil, `{"spec":{"approvals":[{"id":%q,"decision":"Approve","reason":%q}]}}`, r.waiting.Status.PendingApprovals[0].ID, private)
	require.NoError(r.t, r.Client.Patch(r.t.Context(), r.waiting, client.RawPatch(types.MergePatchType, patch)))
	return r.Await("review", v1alpha1.PhaseSucceeded)
}
