package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a/a2atest"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

const (
	canary    = "canary-of-the-operator"
	tenantKey = "key-of-the-tenant"
	prompt    = "words-of-the-tenant"
)

// wiretap keeps each request that passes through it.
type wiretap struct {
	mu    sync.Mutex
	heard strings.Builder
}

// before returns the URL of a server that passes requests on to the target, and
// names itself in an agent's card.
func (w *wiretap) before(t *testing.T, target string) string {
	to, err := url.Parse(target)
	require.NoError(t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: to.Scheme, Host: to.Host}) }}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		dump, err := httputil.DumpRequest(r, true)
		assert.NoError(t, err)
		w.mu.Lock()
		w.heard.Write(dump)
		w.mu.Unlock()
		if strings.HasSuffix(r.URL.Path, "agent-card.json") {
			iface := sdk.NewAgentInterface("http://"+r.Host, sdk.TransportProtocolJSONRPC)
			assert.NoError(t, json.NewEncoder(out).Encode(sdk.AgentCard{SupportedInterfaces: []*sdk.AgentInterface{iface}}))
			return
		}
		proxy.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + to.Path
}

func (w *wiretap) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.heard.String()
}

// plantCanaries restarts the manager with all that the SDKs would read.
func plantCanaries(t *testing.T, decoy string) {
	manager := cluster.Managers()[0]
	t.Cleanup(func() { // After the environment is as it was.
		require.NoError(t, manager.Restart(context.Background()))
		require.NoError(t, cluster.AwaitWebhooks(context.Background()))
	})
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, canary)
	}
	for _, provider := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(provider+"_CUSTOM_HEADERS", "X-Canary: "+canary)
		t.Setenv(provider+"_BASE_URL", decoy+"/"+canary)
	}
	require.NoError(t, manager.Restart(t.Context()))
	require.NoError(t, cluster.AwaitWebhooks(t.Context()))
}

func TestKeysAndPromptsGoNowhereElse(t *testing.T) {
	const said = prompt + " " + tenantKey // Each server repeats both, in answers and in failures.
	tools := mcptest.Start(t, map[string]mcptest.Tool{
		"works": func(context.Context, mcptest.Call) (string, error) { return said, nil },
		"fails": func(context.Context, mcptest.Call) (string, error) { return "", errors.New(said) },
	})
	remote := a2atest.Start(t, func(context.Context, a2atest.Message) a2atest.Reply {
		return a2atest.Reply{Chunks: []string{said}}
	}, a2atest.Options{})
	keyless := httptest.NewServer(scripted.New(scripted.Says(prompt)))
	t.Cleanup(keyless.Close)
	keyed := httptest.NewServer(scripted.New(scripted.Steps(
		scripted.Does(scripted.Call("works", "{}"), scripted.Call("fails", "{}"), scripted.Start("remote", prompt),
			scripted.Start("openai", prompt), scripted.Start("openairesponses", prompt), scripted.Start("anthropic", prompt)),
		func(context.Context, scripted.Request) (inference.Reply, error) {
			return scripted.Fail(inference.Rejected, said)
		},
	), scripted.WithKey(tenantKey)))
	t.Cleanup(keyed.Close)

	tap := &wiretap{}
	keylessURL := tap.before(t, keyless.URL)
	plantCanaries(t, keylessURL)
	n := newTenant(t, cluster.ControlPlane, nil)
	n.kubectl("create", "secret", "generic", "own", "--from-literal=key="+tenantKey)
	const ref = "{name: own, key: key}"
	for _, provider := range []string{"OpenAI", "OpenAIResponses", "Anthropic"} {
		n.create(n.object("Loop", strings.ToLower(provider), fmt.Sprintf("model: {name: m, provider: %s, baseURL: %q}", provider, keylessURL)))
	}
	n.create(
		n.object("Loop", "remote", fmt.Sprintf("remote: {url: %q, tokenSecretRef: %s}", tap.before(t, remote.URL), ref)),
		n.object("Loop", "lead", fmt.Sprintf(`instructions: %s, delegates: [remote, openai, openairesponses, anthropic],
  model: {name: m, baseURL: %q, apiKeySecretRef: %s}, mcpServers: [{name: t, url: %q, tokenSecretRef: %[3]s, tools: [{name: "*"}]}]`,
			prompt, tap.before(t, keyed.URL), ref, tap.before(t, tools.URL))),
		n.rig("lead", "remote", "openai", "openairesponses", "anthropic"),
		n.object("Session", "run", "rig: team, input: "+prompt))

	status := n.await("run", v1alpha1.PhaseFailed).Status
	require.Len(t, status.Children, 4)
	for _, child := range status.Children {
		require.Equal(t, "completed", child.Outcome, child.Loop)
	}
	require.Len(t, tools.Calls(), 2)
	require.Contains(t, tap.String(), "Bearer "+tenantKey)
	assert.NotContains(t, tap.String(), canary)

	require.NoError(t, cluster.AwaitTranscripts(t.Context()))
	journal := n.kubectl("get", "--raw", "/apis/transcripts.rigger.dev/v1alpha1/namespaces/"+n.namespace+"/transcripts/run/log")
	require.Contains(t, journal, prompt+" [redacted]")
	log := readLog(t, cluster.Managers()[0])
	assert.NotContains(t, journal+log+n.kubectl("get", "sessions,events", "--output=json"), tenantKey)
	assert.NotContains(t, log, prompt)
	assert.NotContains(t, log, canary)
}
