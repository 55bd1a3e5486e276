package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestArgoCDHealthOfLiveObjects(t *testing.T) {
	configMap := withComponent(t, "health", "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}}")["ConfigMap/argocd-cm"]
	scripts, _, err := unstructured.NestedStringMap(configMap.Object, "data")
	require.NoError(t, err)
	health := func(t require.TestingT, object *unstructured.Unstructured) (status, message string) {
		return runHealthScript(t, scripts["resource.customizations.health.rigger.dev_"+object.GetKind()], object)
	}

	n := newTenant(t, cluster.ControlPlane, scripted.BySystem(map[string]scripted.Script{
		"You are lead": scripted.Says("Done."),
		"You are mute": scripted.Says(""),
	}))
	both := fmt.Sprintf("loops: [lead, mute], primers: [lead, mute], activePrimer: lead, model: {name: m, baseURL: %q, apiKeySecretRef: {name: model, key: key}}", n.modelURL)
	for _, c := range []struct {
		object        *unstructured.Unstructured
		want, mention string
	}{
		{n.loop("lead"), "Healthy", ""},
		{n.loop("mute"), "Healthy", ""},
		{n.object("Rig", "team", both), "Healthy", ""},
		{n.session("succeeds"), "Healthy", ""},
		{n.object("Session", "fails", "rig: team, primer: mute, input: Go."), "Degraded", ""},
		{n.object("Session", "waits", "rig: absent, input: Go."), "Progressing", "absent"},
		{n.object("Session", "sleeps", "rig: team, input: Go., suspend: true"), "Suspended", ""},
	} {
		n.create(c.object)
		status, _ := health(t, c.object)
		assert.Equal(t, "Progressing", status, "%s has not been seen yet", c.object.GetName())
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			require.NoError(collect, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(c.object), c.object))
			status, message := health(collect, c.object)
			require.Equal(collect, c.want, status, "%s: %s", c.object.GetName(), message)
			require.Contains(collect, message, c.mention)
		}, patience, tick)
	}
}

func TestArgoCDWavesGoLoopsThenRigsThenSessions(t *testing.T) {
	sample, err := os.ReadFile(devcluster.Path("config", "samples", "review.yaml"))
	require.NoError(t, err)
	waves := map[string]string{}
	for name, object := range withComponent(t, "waves", string(sample)) {
		waves[name] = object.GetAnnotations()["argocd.argoproj.io/sync-wave"]
	}
	assert.Equal(t, map[string]string{"Loop/lead": "", "Loop/worker": "", "Rig/review": "1", "Session/review-1": "2"}, waves)
}

// withComponent renders manifests with one of the components in config/argocd.
func withComponent(t *testing.T, component, manifests string) map[string]*unstructured.Unstructured {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, component), os.DirFS(devcluster.Path("config", "argocd", component))))
	writeFile(t, dir, "objects.yaml", manifests)
	writeFile(t, dir, "kustomization.yaml", "resources: [objects.yaml]\ncomponents: ["+component+"]\n")
	return byName(kustomize(t, dir))
}

// runHealthScript runs a script in Argo CD's interpreter, with only the base library.
func runHealthScript(t require.TestingT, script string, object *unstructured.Unstructured) (status, message string) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	require.NoError(t, state.DoString(script))
	result := state.CheckTable(-1)
	return result.RawGetString("status").String(), result.RawGetString("message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			table.RawSetString(key, toLua(state, field))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}
