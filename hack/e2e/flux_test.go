package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

type commit = []*unstructured.Unstructured

func TestFluxConvergesOnEveryEditOfARig(t *testing.T) {
	n := newTenant(t, cluster.ControlPlane, scripted.Says("Done."))
	flux := newFlux(t)
	for _, edit := range []struct {
		name    string
		objects commit
	}{
		{"first install", commit{n.loop("lead", "a"), n.loop("a"), n.rig("lead", "a")}},
		{"add a delegate", commit{n.loop("lead", "a", "b"), n.loop("a"), n.loop("b"), n.rig("lead", "a", "b")}},
		{"remove a delegate", commit{n.loop("lead", "b"), n.loop("b"), n.rig("lead", "b")}},
		{"rename a delegate", commit{n.loop("lead", "c"), n.loop("c"), n.rig("lead", "c")}},
		{"rename the primer", commit{n.loop("chief", "c"), n.loop("c"), n.rig("chief", "c")}},
	} {
		t.Log(edit.name)
		// Each commit also replaces the Session, which must run the Rig of that commit.
		name := strings.ReplaceAll(edit.name, " ", "-")
		objects := slices.Concat(edit.objects, commit{n.session(name)})
		flux.sync(objects)
		require.NoError(t, flux.awaitHealth(), edit.name)

		var rig v1alpha1.Rig
		require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: n.namespace, Name: "team"}, &rig))
		assert.Equal(t, rig.Status.Revision, n.await(name, v1alpha1.PhaseSucceeded).Status.Revision, edit.name)
		assert.Empty(t, flux.sync(objects), "%s: drift", edit.name)
	}
	flux.sync(nil)
	assert.Equal(t, 5, n.model.Calls(), "each Session runs once")
}

func TestFluxReportsAFailedSession(t *testing.T) {
	n := newTenant(t, cluster.ControlPlane, scripted.Says(""))
	flux := newFlux(t)
	flux.sync(commit{n.loop("lead"), n.rig("lead"), n.session("run")})
	assert.ErrorContains(t, flux.awaitHealth(), "run status: 'Failed'")
}

func TestHandPatchedCancelDoesNotWedgeFlux(t *testing.T) {
	// Flux takes back what kubectl wrote, and leaves what kubectl-rig wrote.
	for manager, kept := range map[string]bool{"kubectl-patch": false, "rigger-cli": true} {
		t.Run(manager, func(t *testing.T) {
			gate := scripted.NewGate()
			n := newTenant(t, cluster.ControlPlane, gate.Then(scripted.Says("Too late.")))
			flux, objects := newFlux(t), commit{n.loop("lead"), n.rig("lead"), n.session("run")}
			flux.sync(objects)
			gate.AwaitArrived(t, 1)
			n.patch("run", manager, `{"cancel": true}`)
			n.await("run", v1alpha1.PhaseCancelled)

			flux.sync(objects)
			require.NoError(t, flux.awaitHealth())
			assert.Equal(t, kept, n.await("run", v1alpha1.PhaseCancelled).Spec.Cancel)
			assert.Empty(t, flux.sync(objects))
			assert.Equal(t, 1, n.model.Calls())
		})
	}
}

func TestHandPatchedApprovalDoesNotWedgeFlux(t *testing.T) {
	tools := mcptest.Start(t, map[string]mcptest.Tool{"restart": mcptest.Echo})
	gate := scripted.NewGate()
	n := newTenant(t, cluster.ControlPlane, scripted.Steps(callOnlyTool, gate.Then(scripted.Says("Restarted."))))
	lead := n.object("Loop", "lead", fmt.Sprintf("mcpServers: [{name: ops, url: %q, tools: [{name: restart, approval: Always}]}]", tools.URL))
	flux, objects := newFlux(t), commit{lead, n.rig("lead"), n.session("run")}
	flux.sync(objects)
	pending := n.await("run", v1alpha1.PhaseAwaitingApproval).Status.PendingApprovals
	require.Len(t, pending, 1)
	n.patch("run", "kubectl-patch", fmt.Sprintf(`{"approvals": [{"id": %q, "decision": "Approve"}]}`, pending[0].ID))
	gate.AwaitArrived(t, 1)

	flux.sync(objects)
	gate.Open()
	require.NoError(t, flux.awaitHealth())
	assert.Empty(t, n.await("run", v1alpha1.PhaseSucceeded).Spec.Approvals, "Flux takes the approval back")
	assert.Len(t, tools.Calls(), 1)
	assert.Empty(t, flux.sync(objects))
}

func TestOperatorShowsNoDriftUnderFlux(t *testing.T) {
	plane, err := devcluster.StartControlPlane(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, plane.Stop()) })
	flux, objects := newFluxOn(t, plane), kustomize(t, devcluster.Path("config", "default"))
	flux.sync(objects)

	operator, err := devcluster.RunOperator(t.Context(), plane, devcluster.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, operator.Stop()) })
	assert.Empty(t, flux.sync(objects), "the certificate and caBundle are not drift")
}

// flux applies commits as kustomize-controller does, with its own library.
type flux struct {
	t         *testing.T
	manager   *ssa.ResourceManager
	inventory commit
}

func newFlux(t *testing.T) *flux { return newFluxOn(t, cluster.ControlPlane) }

func newFluxOn(t *testing.T, plane *devcluster.ControlPlane) *flux {
	poller := polling.NewStatusPoller(plane.Client, plane.Client.RESTMapper(), polling.Options{})
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	return &flux{t: t, manager: ssa.NewResourceManager(plane.Client, poller, owner)}
}

// sync applies a commit, prunes what it lacks, and returns the objects that changed.
func (f *flux) sync(objects commit) (changed []string) {
	f.t.Helper()
	var desired commit
	for _, object := range objects {
		desired = append(desired, object.DeepCopy())
	}
	require.NoError(f.t, normalize.UnstructuredList(desired))
	opts := ssa.DefaultApplyOptions()
	opts.WaitInterval = tick
	opts.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	changes, err := f.manager.ApplyAllStaged(f.t.Context(), desired, opts)
	require.NoError(f.t, err)

	kept := byName(desired)
	stale := slices.DeleteFunc(f.inventory, func(o *unstructured.Unstructured) bool { return kept[o.GetKind()+"/"+o.GetName()] != nil })
	_, err = f.manager.DeleteAll(f.t.Context(), stale, ssa.DefaultDeleteOptions())
	require.NoError(f.t, err)
	for _, object := range stale {
		err := f.manager.Client().Get(f.t.Context(), client.ObjectKeyFromObject(object), object)
		require.True(f.t, apierrors.IsNotFound(err), "%s %s lingers", object.GetKind(), object.GetName())
	}
	f.inventory = desired

	for _, change := range changes.Entries {
		if change.Action != ssa.UnchangedAction {
			changed = append(changed, change.String())
		}
	}
	return changed
}

// awaitHealth waits until kstatus finds the last commit current, or any of it failed.
func (f *flux) awaitHealth() error {
	return f.manager.Wait(f.inventory, ssa.WaitOptions{Interval: tick, Timeout: patience, FailFast: true})
}

func (n *tenant) patch(session, fieldManager, spec string) {
	n.t.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))
	require.NoError(n.t, n.plane.Client.Patch(n.t.Context(), n.session(session), patch, client.FieldOwner(fieldManager)))
}

func callOnlyTool(_ context.Context, req scripted.Request) (inference.Reply, error) {
	return scripted.Do(scripted.Call(req.Tools[0].Name, scripted.Args{}))
}
