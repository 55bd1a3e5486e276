package manifest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// namesAsSecrets gives each Secret its own namespace and name as its value.
type namesAsSecrets struct{}

func (namesAsSecrets) Value(_ context.Context, namespace string, key connect.SecretKey) ([]byte, error) {
	return []byte(namespace + "/" + key.Name), nil
}

func connected(t *testing.T) manifest.Environment {
	t.Helper()
	connector, err := connect.New(connect.Options{Secrets: namesAsSecrets{}, Unguarded: true})
	require.NoError(t, err)
	return manifest.Environment{Namespace: "team", Connector: connector}
}

// echoServer answers with the path and the credentials that it was called with,
// the latter in upper case, since a client hides a key that comes back as it was.
func echoServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen := strings.TrimSpace(r.URL.Path + " " + strings.ToUpper(r.Header.Get("Authorization")))
		scripted.New(scripted.Says(seen)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func call(t *testing.T, binding inference.Binding) (string, error) {
	t.Helper()
	reply, err := binding.Client.Complete(t.Context(), inference.Request{Model: binding.Model, Messages: []inference.Message{{Role: inference.RoleUser, Text: "hi"}}})
	return reply.Message.Text, err
}

func TestModelsInherit(t *testing.T) {
	const (
		shared   = `{name: shared, effort: low, contextWindow: 9000, baseURL: "URL/rig", apiKeySecretRef: {name: rig, key: k}}`
		own      = `model: {name: own, baseURL: "URL/loop", apiKeySecretRef: {name: loop, key: k}}`
		viaRig   = "/rig/chat/completions BEARER TEAM/RIG"
		viaLoop  = "/loop/chat/completions BEARER TEAM/LOOP"
		runtimes = `, delegates: [a], runtimes: [{delegate: a, name: r, model: {name: cheap}}]`
	)
	ofLoop := loop.Definition.Inference
	ofMode := func(d loop.Definition) inference.Binding { return d.Modes()[0].Inference }
	ofRuntime := func(d loop.Definition) inference.Binding { return d.Runtimes("a")[0].Inference }

	for name, tc := range map[string]struct {
		rig, loop string
		binding   func(loop.Definition) inference.Binding
		model     inference.Model
		reaches   string
	}{
		"no model takes the Rig's":                  {shared, ``, ofLoop, inference.Model{Name: "shared", Effort: "low", ContextWindow: 9000}, viaRig},
		"a name takes only the connection":          {shared, `model: {name: own}`, ofLoop, inference.Model{Name: "own"}, viaRig},
		"no name takes the parameters left unset":   {shared, `model: {effort: high}`, ofLoop, inference.Model{Name: "shared", Effort: "high", ContextWindow: 9000}, viaRig},
		"a URL of its own never gets the Rig's key": {shared, `model: {name: own, baseURL: "URL/loop"}`, ofLoop, inference.Model{Name: "own"}, "/loop/chat/completions"},
		"the provider picks the API":                {shared, `model: {name: own, provider: OpenAIResponses, baseURL: "URL/loop"}`, ofLoop, inference.Model{Name: "own"}, "/loop/responses"},
		"a mode takes its Loop's":                   {shared, own + `, modes: [{name: m, model: {effort: high}}]`, ofMode, inference.Model{Name: "own", Effort: "high"}, viaLoop},
		"a mode takes the Rig's through its Loop":   {shared, `modes: [{name: m, model: {name: big}}]`, ofMode, inference.Model{Name: "big"}, viaRig},
		"a runtime takes the Rig's":                 {shared, own + runtimes, ofRuntime, inference.Model{Name: "cheap"}, viaRig},
		"a runtime falls back on its parent's":      {`null`, own + runtimes, ofRuntime, inference.Model{Name: "cheap"}, viaLoop},
	} {
		t.Run(name, func(t *testing.T) {
			local := strings.NewReplacer("URL/", echoServer(t)+"/").Replace
			b := bundle(t, local(`{loops: [a], primers: [a], model: `+tc.rig+`}`), local(`a: {`+tc.loop+`}`))
			definition, _ := mustBuild(t, b, connected(t)).Definition.Loop("a")

			binding := tc.binding(definition)
			assert.Equal(t, tc.model, binding.Model)
			reached, err := call(t, binding)
			require.NoError(t, err)
			assert.Equal(t, tc.reaches, reached)
		})
	}
}

func TestARigBuiltForChecksSendsNothing(t *testing.T) {
	b := bundle(t, `{loops: [a], primers: [a], model: {name: m, baseURL: "`+echoServer(t)+`"}}`, `a: {}`)
	definition, _ := mustBuild(t, b, manifest.Environment{}).Definition.Loop("a")
	_, err := call(t, definition.Inference())
	assert.ErrorIs(t, err, endpoint.ErrRefused)
}

func TestConnectionsAreListedOnce(t *testing.T) {
	var urls []string
	for _, connection := range mustBuild(t, everything(t), connected(t)).Connections {
		assert.Equal(t, "team", connection.Namespace)
		urls = append(urls, connection.URL)
	}
	assert.ElementsMatch(t, []string{"http://gateway", "http://models/v1", "http://tools:8080/mcp", "http://auditor"}, urls)
}
