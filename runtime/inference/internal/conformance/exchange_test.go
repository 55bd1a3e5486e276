package conformance

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func replies(reply inference.Reply) *scripted.Model {
	return scripted.New(func(context.Context, scripted.Request) (inference.Reply, error) { return reply, nil },
		scripted.WithRecording(), scripted.WithKey(key))
}

func TestRequestAndReplyArriveWhole(t *testing.T) {
	const awkward = "<a> & \"b\"\r\n\ndata: [DONE]\n\n\x00 ü 🙂"
	req := ask(assistant("Looking.", call("a", "get", `{"n":1}`), call("b", "get", `{}`)),
		result("a", awkward), result("b", "two"), user("Also this."), user("And this."))
	req.System = "Be brief."
	req.Model = inference.Model{Name: "m", MaxOutputTokens: 99, Effort: "low"}
	req.Tools = []inference.ToolSpec{{Name: "get", Description: "Gets.", Schema: []byte(`{"type":"object","properties":{"n":{}}}`)}}
	want := inference.Reply{
		Message: assistant(awkward, call("c", "get", `{"n":2}`), call("d", "put", `{"broken`)),
		Usage:   inference.Usage{InputTokens: 11, OutputTokens: 7},
	}
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(want)
		assert.Equal(t, want, complete(t, p.serve(t, model), req))
		assert.Equal(t, []scripted.Request{{Request: req}}, model.Requests())
	})
}

func TestTextIsPassedOnBeforeTheStreamEnds(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		pieces := make(chan string, 1)
		client := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			streams(p.opening)(w, r)
			assert.Equal(t, "Hel", <-pieces)
			_, _ = io.WriteString(w, p.closing)
		}))
		req := ask()
		req.OnText = func(piece string) { pieces <- piece }
		reply := complete(t, client, req)
		assert.Equal(t, "Hel", reply.Message.Text)
		assert.Zero(t, reply.Usage, "no usage was reported")
	})
}

func TestOpaqueContentIsReplayedAfterARestart(t *testing.T) {
	signed := assistant("", call("a", "get", "{}"))
	signed.Opaque = "c2ln+/=<&>"
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Message: signed})
		first := complete(t, p.serve(t, model), ask()).Message
		complete(t, p.serve(t, model), ask(journaled(t, first), result("a", "ok")))
		assert.Equal(t, signed, model.Requests()[1].Messages[1])

		for _, other := range providers {
			if other.name != p.name {
				model := replies(inference.Reply{})
				complete(t, other.serve(t, model), ask(first, result("a", "ok")))
				assert.Empty(t, model.Requests()[0].Messages[1].Opaque, "sent to %s", other.name)
			}
		}

		first.ToolCalls, first.Text = nil, "No calls after all."
		complete(t, p.serve(t, model), ask(first, user("Go on.")))
		assert.Equal(t, assistant(first.Text), model.Requests()[2].Messages[1], "what contradicts the message is dropped")
	})
}

func TestAwkwardHistoriesAreAccepted(t *testing.T) {
	failed := result("b", "")
	failed.IsError = true
	req := ask(assistant(""), user(" "),
		assistant("\n", call("a", "t", ""), call("b", "t", `{"cut`), call("c", "t", "[1]")),
		result("a", ""), failed, result("c", "ok"))
	req.Tools = []inference.ToolSpec{{Name: "t", Schema: []byte(`{"type":"object"}`)}, {Name: "u"}}
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{})
		complete(t, p.serve(t, model), req)
		got := model.Requests()[0]
		assert.Equal(t, []inference.Message{
			user("Go."), assistant("(empty)"), user("(empty)"),
			assistant("", call("a", "t", "{}"), call("b", "t", `{"invalid_arguments":"{\"cut"}`),
				call("c", "t", `{"invalid_arguments":"[1]"}`)),
			result("a", ""),
		}, got.Messages[:5])
		require.Len(t, got.Tools, 2)
		for _, tool := range got.Tools {
			assert.JSONEq(t, `{"type":"object","properties":{}}`, string(tool.Schema))
		}
		assert.Equal(t, `{"cut`, req.Messages[3].ToolCalls[1].Arguments, "the request is unchanged")
	})
}

func TestBadArgumentsBesideOpaqueContentAreAccepted(t *testing.T) {
	signed := assistant("", call("a", "t", `{"cut`), call("b", "t", ""))
	signed.Opaque = "sig"
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Message: signed})
		client := p.serve(t, model)
		first := complete(t, client, ask()).Message
		assert.Equal(t, []inference.ToolCall{call("a", "t", `{"cut`), call("b", "t", "{}")}, first.ToolCalls)
		complete(t, client, ask(first, result("a", "bad JSON"), result("b", "ok")))
		assert.Equal(t, "sig", model.Requests()[1].Messages[1].Opaque)
	})
}

func TestTruncatedReplyHasNoCalls(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Truncated: true, Message: assistant("So", call("a", "t", "{}"), call("b", "t", `{"c`))})
		reply := complete(t, p.serve(t, model), ask())
		assert.True(t, reply.Truncated)
		assert.Equal(t, assistant("So"), reply.Message)
	})
}

func TestRepeatedCallIDsAreMadeDistinct(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Message: assistant("", call("a", "t", "{}"), call("a", "t", "{}"))})
		calls := complete(t, p.serve(t, model), ask()).Message.ToolCalls
		require.Len(t, calls, 2)
		assert.NotEqual(t, calls[0].ID, calls[1].ID)
	})
}

func TestAbsurdUsageIsBounded(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Usage: inference.Usage{InputTokens: -5, OutputTokens: 1<<63 - 1}})
		assert.Equal(t, inference.Usage{OutputTokens: 1 << 40}, complete(t, p.serve(t, model), ask()).Usage)
	})
}

func TestUnsetParametersAreOmittedAndExtraOnesAdded(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		server := &spy{Handler: replies(inference.Reply{})}
		client, req := p.serve(t, server), ask()
		complete(t, client, req)
		assert.ElementsMatch(t, p.required, slices.Collect(maps.Keys(server.fields(t))))

		req.Model.ExtraBody = []byte(`{"seed": 9007199254740993, "a.b": {"c": [1.50]}}`)
		complete(t, client, req)
		assert.Subset(t, server.fields(t), map[string]string{"seed": "9007199254740993", "a.b": `{"c":[1.50]}`})

		for _, name := range []string{"model", "messages", "input", "tools", "stream", "system", "instructions"} {
			req.Model.ExtraBody = json.RawMessage(`{"` + name + `":null}`)
			assert.ErrorContains(t, failure(t, client, req, inference.Rejected), name)
		}
		count, _ := server.seen()
		assert.Equal(t, 2, count)
	})
}

func TestNothingIsTakenFromTheEnvironment(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_WORKSPACE_ID",
	} {
		t.Setenv(name, "canary")
	}
	for _, vendor := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(vendor+"_BASE_URL", "http://canary.invalid")
		t.Setenv(vendor+"_CUSTOM_HEADERS", "X-Canary: canary")
	}
	forEachProvider(t, func(t *testing.T, p provider) {
		var url string
		var sent strings.Builder
		client := p.at(t, endpoint.Endpoint{Transport: inMemory{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			url = r.URL.String()
			_ = r.Clone(r.Context()).Write(&sent)
			streams(p.opening+p.closing)(w, r)
		})}})
		complete(t, client, ask())
		assert.Equal(t, p.url, url)
		assert.Contains(t, sent.String(), `"Go."`)
		assert.NotContains(t, sent.String(), "canary")
		assert.NotContains(t, sent.String(), "Authorization")
	})
}

func TestKeyAndHeadersAreReadForEachCall(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		server, current := &spy{Handler: streams(p.opening + p.closing)}, ""
		client := p.at(t, endpoint.Endpoint{
			URL:    listen(t, server),
			Token:  func(context.Context) (string, error) { return current, nil },
			Header: func(context.Context) (http.Header, error) { return http.Header{"X-Team": {current}}, nil },
		})
		for _, current = range []string{"old", "new"} {
			complete(t, client, ask())
			_, header := server.seen()
			assert.Equal(t, "Bearer "+current, header.Get("Authorization"))
			assert.Equal(t, current, header.Get("X-Team"))
		}
	})
}

func TestBaseURLShapes(t *testing.T) {
	for _, c := range []struct {
		provider   provider
		base, want string
	}{
		{chat, "", "/chat/completions"},
		{chat, "/v1/", "/v1/chat/completions"},
		{chat, "/v1/chat/completions", "/v1/chat/completions"},
		{chat, "/deployments/chat?api-version=1&a=b%20c", "/deployments/chat/chat/completions?api-version=1&a=b%20c"},
		{responses, "/openai/responses?api-version=1", "/openai/responses?api-version=1"},
		{messages, "/", "/v1/messages"},
		{messages, "/v1", "/v1/messages"},
		{messages, "/anthropic/v1/messages?beta=true", "/anthropic/v1/messages?beta=true"},
	} {
		url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, c.want, r.RequestURI)
			streams(c.provider.closing)(w, r)
		}))
		complete(t, c.provider.at(t, endpoint.Endpoint{URL: url + c.base}), ask())
	}
	forEachProvider(t, func(t *testing.T, p provider) {
		_, err := p.new(endpoint.Endpoint{URL: "models.example/v1"})
		assert.ErrorContains(t, err, "URL")
	})
}

func TestConnectionIsReusedAfterAStream(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		// The end of the body follows only once the client has the events.
		read := make(chan struct{})
		client := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			streams(p.opening+p.closing)(w, r)
			<-read
		}))
		req := ask()
		req.OnText = func(string) { read <- struct{}{} }
		var reused []bool
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			GotConn: func(info httptrace.GotConnInfo) { reused = append(reused, info.Reused) },
		})
		for range 5 {
			_, err := client.Complete(ctx, req)
			require.NoError(t, err)
		}
		assert.Contains(t, reused, true)
	})
}

func TestAnEchoedKeyIsNoPartOfTheReply(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		model := replies(inference.Reply{Message: assistant("You sent "+key+", sk", call("a", "put", `{"key":"`+key+`"}`))})
		req, shown := ask(), ""
		req.OnText = func(piece string) { shown += piece }
		assert.Equal(t, assistant("You sent [redacted], sk", call("a", "put", `{"key":"[redacted]"}`)), complete(t, p.serve(t, model), req).Message)
		assert.Equal(t, "You sent [redacted], sk", shown)
	})
}

func TestMoreLargeAnswersThanAreReadAtOnceAllArrive(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		const size = 400 << 10
		client := p.serve(t, replies(inference.Reply{Message: assistant(strings.Repeat("x", size))}))
		var calls sync.WaitGroup
		defer calls.Wait()
		for range 6 {
			calls.Go(func() {
				reply, err := client.Complete(t.Context(), ask())
				assert.NoError(t, err)
				assert.Equal(t, size, strings.Count(reply.Message.Text, "x"))
			})
		}
	})
}

func TestAnAnswerThatWasNotStreamedIsReadWhole(t *testing.T) {
	bodies := map[string]string{
		chat.name: `{"choices":[{"finish_reason":"tool_calls","message":{"content":"So.","tool_calls":[
			{"id":"a","function":{"name":"t","arguments":"{}"}},{"id":"b","function":{"name":"t","arguments":"{}"}}]}}],
			"usage":{"prompt_tokens":3,"completion_tokens":2,"total_tokens":9}}`,
		responses.name: `{"object":"response","status":"completed","error":null,"output":[
			{"type":"message","content":[{"type":"output_text","text":"So."}]},
			{"type":"function_call","call_id":"a","name":"t","arguments":"{}"},{"type":"function_call","call_id":"b","name":"t"}],
			"usage":{"input_tokens":3,"output_tokens":6}}`,
		messages.name: `{"type":"message","stop_reason":"tool_use","content":[{"type":"text","text":"So."},
			{"type":"tool_use","id":"a","name":"t","input":{}},{"type":"tool_use","id":"b","name":"t","input":{}}],
			"usage":{"input_tokens":3,"output_tokens":6}}`,
	}
	forEachProvider(t, func(t *testing.T, p provider) {
		assert.Equal(t, inference.Reply{
			Message: assistant("So.", call("a", "t", "{}"), call("b", "t", "{}")),
			Usage:   inference.Usage{InputTokens: 3, OutputTokens: 6},
		}, complete(t, p.serve(t, answers(200, "\n"+bodies[p.name])), ask()))
	})
}
