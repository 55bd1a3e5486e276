package a2a_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/foreign/a2a"
)

// Cards name their own server as SELF.
const (
	plainCard     = `{"supportedInterfaces":[{"url":"SELF/rpc","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
	streamingCard = `{"capabilities":{"streaming":true},"supportedInterfaces":[{"url":"SELF/rpc","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
)

// cannedAgent answers its requests with the replies in turn, and expects no more.
func cannedAgent(t *testing.T, card string, replies ...http.HandlerFunc) string {
	var next atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/agents/a/.well-known/agent-card.json", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(card, "SELF", "http://"+r.Host))
	})
	mux.HandleFunc("/rpc", func(w http.ResponseWriter, r *http.Request) {
		if i := int(next.Add(1)) - 1; assert.Less(t, i, len(replies)) {
			assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
			replies[i](w, r)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/agents/a"
}

func reply(field, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":"1","%s":%s}`, field, body)
	}
}

func stream(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":\"1\",\"result\":%s}\n\n", event)
		}
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func task(state, text string) string {
	return fmt.Sprintf(`{"id":"t","contextId":"c","status":{"state":"TASK_STATE_%s","message":{"messageId":%[2]q,"role":"ROLE_AGENT","parts":[{"text":%[2]q}]}}}`, state, text)
}

func TestDirectMessageIsAnAnswer(t *testing.T) {
	url := cannedAgent(t, plainCard, reply("result", `{"message":{"messageId":"m","contextId":"c","role":"ROLE_AGENT","parts":[
		{"text":"See:"},{"data":{"n":1}},{"url":"https://files.example/a"},{"raw":"cG5n","filename":"a.png","mediaType":"image/png"}]}}`))
	assert.Equal(t, foreign.Answer{
		Text: "See:\n{\"n\":1}\n[file: https://files.example/a]\n[file a.png omitted: image/png, 3 bytes]",
		Next: foreign.Task{ContextID: "c"},
	}, send(t, url+"/.well-known/agent-card.json", "hi", foreign.Task{}))
}

func TestLegacyCardNeedsNoTransport(t *testing.T) {
	url := cannedAgent(t, `{"url":"SELF/rpc","protocolVersion":"0.3.0"}`,
		reply("result", `{"kind":"message","messageId":"m","role":"agent","parts":[{"kind":"text","text":"hello"}]}`))
	assert.Equal(t, foreign.Answer{Text: "hello"}, send(t, url, "hi", foreign.Task{}))
}

func TestOldQuestionIsNotTakenForTheAnswer(t *testing.T) {
	question := task("INPUT_REQUIRED", "Which?")
	url := cannedAgent(t, plainCard, reply("result", question),
		reply("result", `{"task":`+question+`}`), reply("result", question), reply("result", task("COMPLETED", "Done.")))
	assert.Equal(t, "Done.", send(t, url, "prod", foreign.Task{ContextID: "c", ID: "t"}).Text)
}

func TestStreamThatEndsEarlyIsFollowedThroughAnOutage(t *testing.T) {
	working := task("WORKING", "Busy.")
	url := cannedAgent(t, streamingCard, stream(`{"task":`+working+`}`), status(503), reply("result", working),
		stream(`{"statusUpdate":{"taskId":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"}}}`),
		reply("result", task("COMPLETED", "Done.")))
	assert.Equal(t, "Done.", send(t, url, "go", foreign.Task{}).Text)
}

func TestLastingFaultsAreFailedAnswers(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()

	for want, url := range map[string]string{
		"is not the origin":           cannedAgent(t, strings.ReplaceAll(plainCard, "SELF", other.URL)),
		"must offer JSON-RPC or REST": cannedAgent(t, strings.ReplaceAll(plainCard, "JSONRPC", "GRPC")),
		"card parsing failed":         cannedAgent(t, "<html>"),
		"404":                         cannedAgent(t, plainCard) + "/typo",
		"must have the form":          "file:///card.json",
		"check the token":             cannedAgent(t, plainCard, status(401)),
		"no good: [redacted]":         cannedAgent(t, plainCard, reply("error", `{"code":-32602,"message":"no good: `+token+`"}`)),
		"malformed":                   cannedAgent(t, plainCard, reply("result", `{"task":{"id":"t","artifacts":[null]}}`)),
		"longer than 1024 bytes":      cannedAgent(t, plainCard, reply("result", `{"task":{"id":"`+strings.Repeat("t", 1025)+`"}}`)),
		"larger than 16 MiB":          cannedAgent(t, plainCard, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100000000") }),
	} {
		answer := send(t, url, "hi", foreign.Task{})
		assert.True(t, answer.Failed, want)
		assert.Contains(t, answer.Text, want)
	}
}

func TestOnlyProofMakesAMessageUndelivered(t *testing.T) {
	down := endpoint.NewTransport()
	down.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("connection refused") }
	for name, tc := range map[string]struct {
		agent       *a2a.Agent
		undelivered bool
	}{
		"down":         {a2a.New(endpoint.Endpoint{URL: cannedAgent(t, plainCard), Transport: down}), true},
		"429":          {agentAt(cannedAgent(t, plainCard, status(429))), true},
		"502":          {agentAt(cannedAgent(t, plainCard, status(502))), false},
		"dies":         {agentAt(cannedAgent(t, plainCard, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })), false},
		"empty stream": {agentAt(cannedAgent(t, streamingCard, stream())), false},
	} {
		_, err := tc.agent.Send(t.Context(), foreign.Message{ID: "m", Text: "hi"}, func(foreign.Task) { t.Error("accepted") })
		require.Error(t, err, name)
		assert.Equal(t, tc.undelivered, errors.Is(err, foreign.ErrNotDelivered), name)
	}
}

func TestTheHostsCardServesTheInterfaceThatItNames(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/agent-card.json", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(plainCard, "SELF", "http://"+r.Host))
	})
	mux.HandleFunc("/rpc", reply("result", `{"task":`+task("COMPLETED", "Done.")+`}`))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	assert.Equal(t, "Done.", send(t, server.URL+"/rpc", "hi", foreign.Task{}).Text)
	assert.Contains(t, send(t, server.URL+"/another", "hi", foreign.Task{}).Text, "404")
}
