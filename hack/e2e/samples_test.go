package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

const sampleKey, sampleToken = "sample-key", "sample-token"

// Exit codes of `kubectl rig run`.
const exitFailed, exitUnexpected, exitBusy = 2, 5, 8

func TestEverySampleIsValid(t *testing.T) {
	t.Parallel()
	out := newProcess(t, os.DevNull, "kubectl-rig", "validate", "--output=json", "-f", devcluster.Path("config", "samples")).start().exits(0)
	assert.Contains(t, out, `"problems": []`, "not even a warning")
	for _, rig := range []string{"review", "openai", "troubleshoot", "audit", "change-review"} {
		assert.Contains(t, out, fmt.Sprintf(`"name": %q`, rig))
	}
}

// sample is a folder of config/samples as shipped, but for the URLs of its model
// and tools. Each has a namespace of its own name, so their tests are not parallel.
type sample struct {
	*tenant
	tools *mcptest.Server
	// manifests is the file that was applied.
	manifests string
}

func applySample(t *testing.T, name string, script scripted.Script, tools map[string]mcptest.Tool) *sample {
	t.Helper()
	model := scripted.New(script, scripted.WithKey(sampleKey), scripted.WithRecording())
	server := httptest.NewServer(model)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s := &sample{
		tenant:    &tenant{t: t, plane: cluster.ControlPlane, namespace: name, model: model, modelURL: server.URL},
		tools:     mcptest.Start(t, tools),
		manifests: filepath.Join(t.TempDir(), name+".yaml"),
	}
	objects := kustomize(t, devcluster.Path("config", "samples", name))
	for _, object := range objects {
		s.redirect(object)
	}
	text, err := ssautils.ObjectsToYAML(objects)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.manifests, []byte(text), 0o600))
	s.kubectl("apply", "--warnings-as-errors", "--filename", s.manifests)
	t.Cleanup(func() {
		assert.NoError(t, cluster.Client.DeleteAllOf(context.Background(), &v1alpha1.Session{}, client.InNamespace(name)))
	})
	s.createSecret("model", "apiKey", sampleKey)
	return s
}

func (s *sample) redirect(object *unstructured.Unstructured) {
	spec, _ := object.Object["spec"].(map[string]any)
	model, _ := spec["model"].(map[string]any)
	// A Loop that gives only the model's name takes the Rig's connection.
	if object.GetKind() == "Rig" || len(model) > 1 {
		model["baseURL"] = s.modelURL
	}
	servers, _ := spec["mcpServers"].([]any)
	for _, server := range servers {
		server.(map[string]any)["url"] = s.tools.URL
	}
}

func (s *sample) createSecret(name, key, value string) {
	s.t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}, StringData: map[string]string{key: value}}
	require.NoError(s.t, client.IgnoreAlreadyExists(cluster.Client.Create(s.t.Context(), secret)))
}

func (s *sample) get(name string, object client.Object) {
	s.t.Helper()
	require.NoError(s.t, cluster.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object))
}

// admits offers a Pod to the namespace's Pod Security level.
func (s *sample) admits(spec corev1.PodSpec) error {
	return cluster.Client.Create(s.t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "pod"}, Spec: spec}, client.DryRunAll)
}

func (s *sample) serviceAccount(name string) string {
	return fmt.Sprintf("system:serviceaccount:%s:%s", s.namespace, name)
}

// kubeconfigOf returns a file that has the token and namespace of a ServiceAccount
// which may start Sessions.
func (s *sample) kubeconfigOf(account string) string {
	s.t.Helper()
	// The authoriser learns of a new binding a moment after it is stored.
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		assert.True(t, can(t, s.plane, s.serviceAccount(account), "create", "sessions.rigger.dev", s.namespace))
	}, patience, tick)
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, cluster.WriteKubeconfig(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: account}, path))
	return path
}

// rigAsAdmin runs `kubectl rig` to its end, and returns what it printed.
func (s *sample) rigAsAdmin(args ...string) string {
	s.t.Helper()
	return newProcess(s.t, cluster.Kubeconfig, "kubectl-rig", append(args, "--namespace", s.namespace)...).start().exits(0)
}

// callsTo returns the calls that have reached one tool.
func (s *sample) callsTo(tool string) (calls []mcptest.Call) {
	for _, call := range s.tools.Calls() {
		if call.Tool == tool {
			calls = append(calls, call)
		}
	}
	return calls
}

// clusterTools stands in for the core toolset of kubernetes-mcp-server v0.0.67.
// The tools that the test does not bring echo their arguments.
func clusterTools(own map[string]mcptest.Tool) map[string]mcptest.Tool {
	for name := range strings.FieldsSeq(`events_list namespaces_list nodes_log nodes_stats_summary nodes_top
		pods_delete pods_exec pods_get pods_list pods_list_in_namespace pods_log pods_run pods_top
		resources_create_or_update resources_delete resources_get resources_list resources_scale`) {
		if own[name] == nil {
			own[name] = mcptest.Echo
		}
	}
	return own
}

func answersWith(text string) mcptest.Tool {
	return func(context.Context, mcptest.Call) (string, error) { return text, nil }
}

// process is a program from bin, with no environment but a kubeconfig and a home.
type process struct {
	*exec.Cmd
	t      *testing.T
	stdout bytes.Buffer
	// stderr names a file, which can be read while the process runs.
	stderr string
}

func newProcess(t *testing.T, kubeconfig, program string, args ...string) *process {
	t.Helper()
	home := t.TempDir()
	stderr, err := os.CreateTemp(home, "stderr")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stderr.Close()) })
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, devcluster.Path("bin", program), args...), t: t, stderr: stderr.Name()}
	p.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + home}
	p.Stdout, p.Stderr = &p.stdout, stderr
	return p
}

// progress returns what the process has written to stderr so far.
func (p *process) progress() string {
	text, err := os.ReadFile(p.stderr)
	assert.NoError(p.t, err)
	return string(text)
}

func (p *process) awaitProgress(text string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) { assert.Contains(t, p.progress(), text) }, patience, tick)
}

func (p *process) start() *process {
	p.t.Helper()
	require.NoError(p.t, p.Start())
	return p
}

// exits waits for the process to end with the code, and returns its output.
func (p *process) exits(code int) string {
	p.t.Helper()
	err := p.Wait()
	require.Equal(p.t, code, p.ProcessState.ExitCode(), "%s: %v\n%s", p.Args, err, p.progress())
	return p.stdout.String()
}

func (p *process) kill() {
	p.t.Helper()
	require.NoError(p.t, p.Process.Kill())
	p.exits(-1)
}
