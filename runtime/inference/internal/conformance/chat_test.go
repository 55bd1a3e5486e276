package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/openai"
)

// callPieces is a stream with each piece of a tool call in a chunk of its own.
func callPieces(pieces ...string) (stream string) {
	for _, piece := range pieces {
		stream += events(`{"choices":[{"delta":{"content":null,"tool_calls":[` + piece + `]},"finish_reason":null}]}`)
	}
	return stream
}

func TestChatCallsArePutTogetherWhateverTheServerSends(t *testing.T) {
	for name, pieces := range map[string][]string{
		"interleaved by index": {
			`{"index":0,"id":"a","function":{"name":"get","arguments":""}}`,
			`{"index":1,"id":"b","function":{"name":"get","arguments":"{\"n\""}}`,
			`{"index":0,"function":{"arguments":"{\"n\":1}"}}`,
			`{"index":1,"id":null,"function":{"name":null,"arguments":":2}"}}`,
		},
		"every index 0": {
			`{"index":0,"id":"a","function":{"name":"get","arguments":"{\"n\":1}"}}`,
			`{"index":0,"id":"b","function":{"name":"get","arguments":"{\"n\":"}}`,
			`{"index":0,"function":{"arguments":"2}"}}`,
		},
		"interleaved by id alone": {
			`{"id":"a","function":{"name":"get"}}`, `{"id":"b","function":{"name":"get"}}`,
			`{"id":"a","function":{"arguments":"{\"n\":1}"}}`, `{"id":"b","function":{"arguments":"{\"n\":2}"}}`,
		},
		"neither id nor index": {
			`{"id":"","function":{"name":"get","arguments":"{\"n\":1}"}},{"function":{"name":"get","arguments":"{\"n\":2}"}}`,
		},
		"name in every piece": {
			`{"index":0,"id":"a","function":{"name":"get","arguments":"{\"n\":"}}`,
			`{"index":0,"id":"a","function":{"name":"get","arguments":"1}"}}`,
			`{"index":1,"function":{"name":"get","arguments":"{\"n\":"}}`,
			`{"index":1,"function":{"name":"get","arguments":"2}"}}`,
			`{"index":2,"function":{"arguments":""}}`,
		},
		"a fresh id in every piece": {
			`{"index":0,"id":"a","function":{"name":"get"}}`, `{"index":0,"id":"b","function":{"arguments":"{\"n\":1}"}}`,
			`{"index":1,"id":"c","function":{"name":"get"}}`, `{"index":1,"id":"d","function":{"arguments":"{\"n\":2}"}}`,
		},
		"arguments as objects": {
			`{"index":0,"id":"a","function":{"name":"get","arguments":{"n":1}}}`,
			`{"index":1,"id":"b","function":{"name":"get","arguments":{"n":2}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			calls := complete(t, chat.serve(t, streams(callPieces(pieces...)+chat.closing)), ask()).Message.ToolCalls
			require.Len(t, calls, 2)
			a, b := calls[0].ID, calls[1].ID
			assert.Equal(t, []inference.ToolCall{call(a, "get", `{"n":1}`), call(b, "get", `{"n":2}`)}, calls)
			assert.NotContains(t, []string{"", a}, b)
			assert.NotEmpty(t, a)
		})
	}
}

func TestChatCutOffCallIsTruncatedWhateverItsLabel(t *testing.T) {
	req := ask()
	req.Model.MaxOutputTokens = 5
	client := chat.serve(t, streams(callPieces(`{"id":"a","function":{"name":"delete","arguments":""}}`)+
		events(`{"choices":[{"delta":{},"finish_reason":"tool_calls"}],"usage":{"completion_tokens":5}}`)))
	reply := complete(t, client, req)
	assert.True(t, reply.Truncated)
	assert.Empty(t, reply.Message.ToolCalls)

	req.Model.MaxOutputTokens = 6
	assert.Equal(t, []inference.ToolCall{call("a", "delete", "{}")}, complete(t, client, req).Message.ToolCalls)
}

func TestChatUnusableRepliesFail(t *testing.T) {
	for says, c := range map[string]struct {
		stream string
		kind   inference.ErrorKind
	}{
		"refused: I cannot.": {events(`{"choices":[{"delta":{"refusal":"I cannot."}}]}`) + chat.closing, rejected},
		"ended before":       {chat.opening + events("[DONE]"), transient},
		"abort":              {events(`{"choices":[{"finish_reason":"abort"}]}`), transient},
		"MALFORMED":          {events(`{"choices":[{"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`), transient},
		"without a name":     {callPieces(`{"id":"a","function":{"arguments":"{}"}}`) + chat.closing, transient},
		"bad template":       {events(`{"error":{"message":"bad template","type":"BadRequestError","code":400}}`), rejected},
	} {
		assert.ErrorContains(t, failure(t, chat.serve(t, streams(c.stream)), ask(), c.kind), says)
	}
}

func TestChatKeepsTheCallsOfAWholeAnswerApartThoughTheyShareAnID(t *testing.T) {
	const one = `{"id":"a","function":{"name":"t","arguments":"{}"}}`
	client := chat.serve(t, answers(200, `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[`+one+`,`+one+`]}}]}`))
	assert.Len(t, complete(t, client, ask()).Message.ToolCalls, 2)
}

func TestChatReplaysSignaturesAndReasoningEvenAfterCompaction(t *testing.T) {
	server := &spy{Handler: streams(events(`{"choices":[{"delta":{"reasoning_content":"Hm."}}]}`) + callPieces(
		`{"id":"a","function":{"name":"t"},"extra_content":{"google":{"thought_signature":"c2ln"}}}`,
		`{"id":"b","function":{"name":"t"}}`) + chat.closing)}
	client := chat.serve(t, server)
	first := journaled(t, complete(t, client, ask()).Message)
	first.Rebased = true
	complete(t, client, ask(first, result("a", ""), result("b", "ok")))
	assert.JSONEq(t, `[
		{"role":"user","content":"Go."},
		{"role":"assistant","reasoning_content":"Hm.","tool_calls":[
			{"id":"a","type":"function","function":{"name":"t","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}},
			{"id":"b","type":"function","function":{"name":"t","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":""},
		{"role":"tool","tool_call_id":"b","content":"ok"}]`, server.fields(t)["messages"])
}

func TestChatChoosesTheMaxTokensField(t *testing.T) {
	for _, c := range []struct {
		url, model string
		set, want  openai.MaxTokensField
	}{
		{"", "gpt-4.1", "", openai.MaxCompletionTokens},
		{"https://acme.openai.azure.com/openai/v1", "prod", "", openai.MaxCompletionTokens},
		{"http://gateway/v1", "o3", "", openai.MaxCompletionTokens},
		{"http://gateway/v1", "gpt-5-mini", "", openai.MaxCompletionTokens},
		{"http://ollama:11434/v1", "gpt-oss:20b", "", openai.MaxTokens},
		{"http://gateway/v1", "prod", openai.MaxCompletionTokens, openai.MaxCompletionTokens},
		{"", "gpt-5", openai.MaxTokens, openai.MaxTokens},
	} {
		server := &spy{Handler: streams(chat.closing)}
		client, err := openai.NewChat(openai.ChatConfig{
			Endpoint: endpoint.Endpoint{URL: c.url, Transport: inMemory{server}}, MaxTokensField: c.set,
		})
		require.NoError(t, err)
		req := ask()
		req.Model = inference.Model{Name: c.model, MaxOutputTokens: 9}
		complete(t, client, req)
		assert.Equal(t, "9", server.fields(t)[string(c.want)], "%+v", c)
		assert.Len(t, server.fields(t), len(chat.required)+1)
	}
	_, err := openai.NewChat(openai.ChatConfig{MaxTokensField: "tokens"})
	assert.ErrorContains(t, err, "max_completion_tokens")
}
