package command_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/command"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// patience bounds each wait, so that a test fails with its output and does not hang.
const patience = time.Minute

var (
	// sharedCluster starts with the first test that needs it, and not for benchmarks.
	sharedCluster = sync.OnceValues(func() (cluster *riggertest.Cluster, err error) {
		if cluster, err = riggertest.NewCluster(); err == nil {
			closeCluster = cluster.Close
		}
		return cluster, err
	})
	closeCluster = func() error { return nil }
)

func TestMain(m *testing.M) {
	// No test may find the developer's own cluster.
	for name, value := range map[string]string{"KUBECONFIG": os.DevNull, "KUBERNETES_SERVICE_HOST": "", "TERM": "xterm", "NO_COLOR": ""} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
	if err := closeCluster(); err != nil {
		panic(err)
	}
}

// stream is an output that a test can wait on.
type stream struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

func newStream() *stream { return &stream{changed: make(chan struct{}, 1)} }

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.text.Write(p)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *stream) await(t *testing.T, text string) {
	t.Helper()
	for limit := time.After(patience); !strings.Contains(s.String(), text); {
		select {
		case <-s.changed:
		case <-limit:
			require.FailNow(t, "the output never had "+text, s.String())
		}
	}
}

// process is one call of the command's entry point.
type process struct {
	stdout, stderr *stream
	// interrupt ends the command's context, as a signal does.
	interrupt context.CancelFunc
	exit      chan int
}

type result struct {
	code           int
	stdout, stderr string
}

func start(t testing.TB, stdin io.Reader, args ...string) *process {
	p := &process{stdout: newStream(), stderr: newStream()}
	p.start(t, genericiooptions.IOStreams{In: stdin, Out: p.stdout, ErrOut: p.stderr}, args)
	return p
}

func (p *process) start(t testing.TB, streams genericiooptions.IOStreams, args []string) {
	var ctx context.Context
	ctx, p.interrupt = context.WithCancel(t.Context())
	p.exit = make(chan int, 1)
	go func() { p.exit <- command.Main(ctx, append([]string{"kubectl-rig"}, args...), streams) }()
}

func (p *process) wait(t testing.TB, code int) result {
	t.Helper()
	select {
	case got := <-p.exit:
		require.Equal(t, code, got, "stdout: %.2000s\nstderr: %.4000s", p.stdout, p.stderr)
	case <-time.After(patience):
		require.FailNow(t, "the command did not end", p.stderr.String())
	}
	return result{code, p.stdout.String(), p.stderr.String()}
}

// rig runs a command with an empty stdin, which must exit with the code.
func rig(t testing.TB, code int, args ...string) result {
	t.Helper()
	return start(t, strings.NewReader(""), args...).wait(t, code)
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// team is a lead with a worker, whose tool "patch" needs approval if toolsURL is set.
func team(modelURL, toolsURL string) string {
	tools := ""
	if toolsURL != "" {
		tools = fmt.Sprintf("mcpServers: [{name: ops, url: %q, tools: [{name: patch, approval: Always}]}]", toolsURL)
	}
	return fmt.Sprintf(`apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: lead}
spec:
  instructions: You lead.
  delegates: [worker]
  delegation: {style: Managed}
---
apiVersion: rigger.dev/v1alpha1
kind: Loop
metadata: {name: worker}
spec:
  instructions: You work.
  %s
---
apiVersion: rigger.dev/v1alpha1
kind: Rig
metadata: {name: team}
spec:
  loops: [lead, worker]
  primers: [lead]
  model: {name: scripted, baseURL: %q}
  limits: {quota: 300}
`, tools, modelURL)
}

func serveModel(t *testing.T, model *scripted.Model) string {
	server := httptest.NewUnstartedServer(model)
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// delegating has the lead start a worker of each name, and answer with what they said.
func delegating(worker scripted.Script, names ...string) scripted.Script {
	var starts []inference.ToolCall
	for _, name := range names {
		starts = append(starts, scripted.Start("worker", "Be "+name+".", scripted.Args{"name": name}))
	}
	lead := scripted.Steps(scripted.Does(starts...), func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		return scripted.Say(strings.Join(req.Responses(), "+"))
	})
	return scripted.BySystem(map[string]scripted.Script{"You lead": lead, "You work": worker})
}

func echo(_ context.Context, req scripted.Request) (inference.Reply, error) {
	return scripted.Say("Heard: " + req.Input())
}

// patching calls the gated tool, and reports its result.
func patching(arguments scripted.Args) scripted.Script {
	return scripted.Steps(scripted.Does(scripted.Call("patch", arguments)), func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		return scripted.Say(req.Results()[0].Text)
	})
}
