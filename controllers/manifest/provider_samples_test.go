package manifest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// providerMock behaves as a provider is documented or reported to.
type providerMock struct {
	// uri is the one that is served.
	uri string
	// header holds the credentials that are demanded.
	header map[string]string
	// demands are parts of the JSON that every request must have.
	demands []string
	// calls, if set, are the chunks in which the provider asks for two tool calls.
	calls []string
	// signature must come back with those calls.
	signature string
}

var providerMocks = map[string]providerMock{
	"openai": {
		uri:     "/chat/completions",
		header:  map[string]string{"Authorization": "Bearer key-of-openai"},
		demands: []string{`"max_completion_tokens":8192`},
	},
	"openai-responses": {
		uri:       "/responses",
		header:    map[string]string{"Authorization": "Bearer key-of-openai"},
		demands:   []string{`"store":false`, `"reasoning":{"effort":"low"}`},
		signature: "c2ln",
	},
	"anthropic": {
		uri:       "/v1/messages",
		header:    map[string]string{"Authorization": "Bearer key-of-anthropic"},
		demands:   []string{`"max_tokens":`, `"thinking":{"type":"adaptive"}`, `"cache_control":`},
		signature: "c2ln",
	},
	// A key in its own header, a query, and chunks that hold only a filter's verdict.
	"azure-openai": {
		uri:     "/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21",
		header:  map[string]string{"Api-Key": "key-of-azure-openai", "Authorization": ""},
		demands: []string{`"max_completion_tokens":8192`},
		calls: []string{
			`{"id":"","choices":[],"prompt_filter_results":[{"prompt_index":0,"content_filter_results":{}}]}`,
			pieceOfCall(`{"index":0,"id":"a","type":"function","function":{"name":"get","arguments":""}}`),
			pieceOfCall(`{"index":0,"function":{"arguments":"{\"n\":1}"}}`),
			pieceOfCall(`{"index":1,"id":"b","type":"function","function":{"name":"get","arguments":"{\"n\":2}"}}`),
			`{"choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}],"usage":null}`,
			`{"choices":[{"index":0,"finish_reason":null,"content_filter_results":{"hate":{"filtered":false}}}]}`,
		},
	},
	// Whole calls with no index and blank ids, a signature on the first, and "stop".
	"gemini": {
		uri:     "/v1beta/openai/chat/completions",
		header:  map[string]string{"Authorization": "Bearer key-of-gemini"},
		demands: []string{`"reasoning_effort":"low"`},
		calls: []string{
			pieceOfCall(`{"id":"","function":{"name":"get","arguments":"{\"n\":1}"},` +
				`"extra_content":{"google":{"thought_signature":"c2ln"}}}`),
			pieceOfCall(`{"id":"","function":{"name":"get","arguments":"{\"n\":2}"}}`),
			`{"choices":[{"index":0,"delta":{"role":"assistant"},"finish_reason":"stop"}]}`,
		},
		signature: "c2ln",
	},
	// No key, only the old name for the limit, and every call at index 0.
	"ollama": {
		uri:     "/v1/chat/completions",
		header:  map[string]string{"Authorization": ""},
		demands: []string{`"max_tokens":4096`},
		calls: []string{
			`{"choices":[{"index":0,"delta":{"content":"","reasoning":"Both, then."},"finish_reason":null}]}`,
			pieceOfCall(`{"index":0,"id":"a","type":"function","function":{"name":"get","arguments":"{\"n\":1}"}}`),
			pieceOfCall(`{"index":0,"id":"b","type":"function","function":{"name":"get","arguments":"{\"n\":2}"}}`),
			`{"choices":[{"index":0,"delta":{"content":""},"finish_reason":"tool_calls"}]}`,
		},
	},
	// Calls with no id, whose names come ahead of their arguments.
	"vllm": {
		uri:     "/v1/chat/completions",
		header:  map[string]string{"Authorization": "Bearer key-of-vllm"},
		demands: []string{`"max_tokens":4096`, `"chat_template_kwargs":{"enable_thinking":false}`},
		calls: []string{
			pieceOfCall(`{"index":0,"function":{"name":"get"}}`),
			pieceOfCall(`{"index":0,"function":{"arguments":"{\"n\":1}"}}`),
			pieceOfCall(`{"index":1,"function":{"name":"get"}}`),
			pieceOfCall(`{"index":1,"function":{"arguments":"{\"n\":2}"}}`),
			`{"choices":[{"index":0,"delta":{"content":""},"finish_reason":"tool_calls","stop_reason":128008}]}`,
		},
	},
}

func pieceOfCall(piece string) string {
	return `{"choices":[{"index":0,"delta":{"tool_calls":[` + piece + `]}}]}`
}

// serve asks for two calls, and answers with their results once it has them.
func (m providerMock) serve(t *testing.T) *httptest.Server {
	model := scripted.New(func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		if req.Step() == 0 {
			reply, err := scripted.Do(scripted.Call("get", `{"n":1}`), scripted.Call("get", `{"n":2}`))
			reply.Message.Opaque = m.signature
			return reply, err
		}
		assert.Equal(t, m.signature, req.Messages[1].Opaque)
		return scripted.Say(req.Results()[0].Text + " " + req.Results()[1].Text)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.check(t, r, string(body))
		if m.calls == nil || bytes.Contains(body, []byte(`"tool_call_id"`)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			model.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", strings.Join(m.calls, "\n\ndata: "))
	}))
	t.Cleanup(server.Close)
	return server
}

func (m providerMock) check(t *testing.T, r *http.Request, body string) {
	assert.Equal(t, m.uri, r.RequestURI)
	for name, value := range m.header {
		assert.Equal(t, value, r.Header.Get(name), name)
	}
	for _, part := range m.demands {
		assert.Contains(t, body, part)
	}
}

// sampleKeys gives each Secret a key that tells which one it is.
type sampleKeys struct{}

func (sampleKeys) Value(_ context.Context, _ string, key connect.SecretKey) ([]byte, error) {
	return []byte("key-of-" + key.Name + "\n"), nil
}

// bindSample translates a sample, with only the scheme and host of its URL replaced.
func bindSample(t *testing.T, file string, server *httptest.Server) inference.Binding {
	documents, err := source.Load(nil, file)
	require.NoError(t, err)
	require.NoError(t, source.Err(documents))
	require.Len(t, documents, 2)
	loop, rig := documents[0].Typed.(*v1alpha1.Loop), documents[1].Typed.(*v1alpha1.Rig)
	loops := map[string]*v1alpha1.Loop{loop.Name: loop}
	require.Empty(t, manifest.NewBundle(rig, loops).Build(manifest.Environment{}).Problems)

	base, err := url.Parse(rig.Spec.Model.BaseURL)
	require.NoError(t, err)
	rig.Spec.Model.BaseURL = server.URL + base.RequestURI()
	connector, err := connect.New(connect.Options{Secrets: sampleKeys{}, Unguarded: true})
	require.NoError(t, err)
	build := manifest.NewBundle(rig, loops).Build(manifest.Environment{Connector: connector})
	require.Empty(t, build.Problems)
	primer, _ := build.Definition.Loop(build.Definition.ActivePrimer())
	return primer.Inference()
}

func TestEachProviderSampleMakesAToolCallingExchange(t *testing.T) {
	files, err := filepath.Glob("../../config/samples/providers/*.yaml")
	require.NoError(t, err)
	require.Len(t, files, len(providerMocks))
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			require.Contains(t, providerMocks, name)
			binding := bindSample(t, file, providerMocks[name].serve(t))
			req := inference.Request{
				Model:    binding.Model,
				Messages: []inference.Message{{Role: inference.RoleUser, Text: "Get 1 and 2."}},
				Tools:    []inference.ToolSpec{{Name: "get", Schema: json.RawMessage(`{"type":"object"}`)}},
			}
			reply, err := binding.Client.Complete(t.Context(), req)
			require.NoError(t, err)
			require.Len(t, reply.Message.ToolCalls, 2)

			req.Messages = append(req.Messages, reply.Message)
			for _, call := range reply.Message.ToolCalls {
				req.Messages = append(req.Messages, inference.Message{Role: inference.RoleTool, ToolCallID: call.ID, Text: call.Arguments})
			}
			reply, err = binding.Client.Complete(t.Context(), req)
			require.NoError(t, err)
			assert.Equal(t, `{"n":1} {"n":2}`, reply.Message.Text)
		})
	}
}
