package conformance

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/anthropic"
	"github.com/rigger-dev/rigger/runtime/inference/openai"
)

// provider is a client, and the little that the suite must know of its API.
type provider struct {
	name string
	new  func(endpoint.Endpoint) (inference.Client, error)
	// url is where an endpoint with no URL is called.
	url string
	// required are the fields of a request that sets nothing optional.
	required []string
	// opening starts a reply with the text "Hel", and closing finishes it.
	opening, closing string
	// overloaded is an error inside a stream.
	overloaded string
	// refusal finishes a reply as withheld.
	refusal string
	// part is an event that adds a part to the reply each time it is sent.
	part string
}

var (
	chat = provider{
		name: "OpenAI",
		new: func(e endpoint.Endpoint) (inference.Client, error) {
			return openai.NewChat(openai.ChatConfig{Endpoint: e})
		},
		url:        "https://api.openai.com/v1/chat/completions",
		required:   []string{"model", "messages", "stream", "stream_options"},
		opening:    events(`{"choices":[{"delta":{"content":"Hel"}}]}`),
		closing:    events(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `[DONE]`),
		overloaded: events(`{"error":{"type":"server_error","message":"busy with sk-secret-key"}}`),
		refusal:    events(`{"choices":[{"delta":{},"finish_reason":"content_filter"}]}`),
		part:       callPieces(`{"function":{"name":"t","arguments":"{}"}}`),
	}
	responses = provider{
		name: "OpenAIResponses",
		new: func(e endpoint.Endpoint) (inference.Client, error) {
			return openai.NewResponses(openai.ResponsesConfig{Endpoint: e})
		},
		url:      "https://api.openai.com/v1/responses",
		required: []string{"model", "input", "stream", "store"},
		opening:  events(`{"type":"response.output_text.delta","delta":"Hel"}`),
		closing:  events(`{"type":"response.completed","response":{"error":null}}`),
		overloaded: events(`{"type":"response.failed","response":` +
			`{"error":{"code":"server_error","message":"busy with sk-secret-key"}}}`),
		refusal: events(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`),
		part:    events(`{"type":"response.output_item.done","item":{}}`),
	}
	messages = provider{
		name: "Anthropic",
		new: func(e endpoint.Endpoint) (inference.Client, error) {
			return anthropic.New(anthropic.Config{Endpoint: e})
		},
		url:      "https://api.anthropic.com/v1/messages",
		required: []string{"model", "messages", "stream", "max_tokens"},
		opening: events(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hel"}}`),
		closing:    events(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`),
		overloaded: events(`{"type":"error","error":{"type":"overloaded_error","message":"busy with sk-secret-key"}}`),
		refusal:    events(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`),
		part:       events(`{"type":"content_block_start","content_block":{}}`),
	}
	providers = []provider{chat, responses, messages}
)

const key = "sk-secret-key"

func forEachProvider(t *testing.T, test func(*testing.T, provider)) {
	t.Helper()
	for _, p := range providers {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func (p provider) at(t testing.TB, e endpoint.Endpoint) inference.Client {
	t.Helper()
	client, err := p.new(e)
	require.NoError(t, err)
	return client
}

// serve returns a client of a loopback server.
func (p provider) serve(t testing.TB, handler http.Handler) inference.Client {
	t.Helper()
	return p.at(t, endpoint.Endpoint{URL: listen(t, handler), Token: endpoint.StaticToken(key)})
}

func listen(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// events frames each JSON document as a server-sent event.
func events(data ...string) string {
	var stream strings.Builder
	for _, d := range data {
		stream.WriteString("data: " + strings.ReplaceAll(d, "\n", "") + "\n\n")
	}
	return stream.String()
}

// streams answers each request with the same stream, and flushes it.
func streams(stream string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, stream)
		_ = http.NewResponseController(w).Flush()
	}
}

// spy keeps the last request that reaches a handler.
type spy struct {
	http.Handler
	mu     sync.Mutex
	count  int
	header http.Header
	body   []byte
}

func (s *spy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.count, s.header, s.body = s.count+1, r.Header.Clone(), body
	s.mu.Unlock()
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.Handler.ServeHTTP(w, r)
}

func (s *spy) seen() (count int, header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count, s.header
}

// fields returns the JSON of each field of the last body.
func (s *spy) fields(t *testing.T) map[string]string {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var raw map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(s.body, &raw))
	fields := map[string]string{}
	for name, value := range raw {
		fields[name] = string(value)
	}
	return fields
}

// inMemory answers without a network, so that any URL may be asked for.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func ask(history ...inference.Message) inference.Request {
	return inference.Request{
		Model:    inference.Model{Name: "m"},
		Messages: append([]inference.Message{user("Go.")}, history...),
	}
}

func user(text string) inference.Message {
	return inference.Message{Role: inference.RoleUser, Text: text}
}

func assistant(text string, calls ...inference.ToolCall) inference.Message {
	return inference.Message{Role: inference.RoleAssistant, Text: text, ToolCalls: calls}
}

func result(id, text string) inference.Message {
	return inference.Message{Role: inference.RoleTool, ToolCallID: id, Text: text}
}

func call(id, name, arguments string) inference.ToolCall {
	return inference.ToolCall{ID: id, Name: name, Arguments: arguments}
}

func complete(t testing.TB, client inference.Client, req inference.Request) inference.Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), req)
	require.NoError(t, err)
	return reply
}

// failure makes a call that must fail with the given kind.
func failure(t *testing.T, client inference.Client, req inference.Request, kind inference.ErrorKind) *inference.Error {
	t.Helper()
	_, err := client.Complete(t.Context(), req)
	var failed *inference.Error
	require.ErrorAs(t, err, &failed)
	require.Equal(t, kind, failed.Kind, "the kind of: %v", err)
	return failed
}

// journaled returns a message as it comes back after a restart.
func journaled(t *testing.T, msg inference.Message) (restored inference.Message) {
	t.Helper()
	data, err := json.Marshal(msg)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &restored))
	return restored
}
