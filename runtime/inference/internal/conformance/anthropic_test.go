package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/inference"
)

var thoughtful = events(
	`{"type":"message_start","message":{"usage":
		{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Let me "}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"see."}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"So."}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"ZGF0YQ"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"a","name":"t","input":{}}}`,
	`{"type":"content_block_delta","index":4,"delta":{"type":"input_json_delta","partial_json":"{\"n\":"}}`,
	`{"type":"content_block_delta","index":4,"delta":{"type":"input_json_delta","partial_json":"1}"}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use","stop_details":null},"usage":{"input_tokens":null,"output_tokens":9}}`,
	`{"type":"message_stop"}`,
)

func TestAnthropicReplaysThinkingInPlaceUntilCompaction(t *testing.T) {
	server := &spy{Handler: streams(thoughtful)}
	client := messages.serve(t, server)
	reply := complete(t, client, ask())
	assert.Equal(t, "So.", reply.Message.Text)
	assert.Equal(t, inference.Usage{InputTokens: 321, OutputTokens: 9}, reply.Usage)

	const (
		thinking = `{"type":"thinking","thinking":"Let me see.","signature":"c2ln"},`
		text     = `{"type":"text","text":"So."},`
		redacted = `{"type":"redacted_thinking","data":"ZGF0YQ"},`
		cached   = `"cache_control":{"type":"ephemeral"}`
	)
	failed := result("a", "denied")
	failed.IsError = true
	for rebased, want := range map[bool]string{false: thinking + text + redacted, true: text} {
		first := journaled(t, reply.Message)
		first.Rebased = rebased
		complete(t, client, ask(first, failed, user("Also this.")))
		assert.JSONEq(t, `[
			{"role":"user","content":[{"type":"text","text":"Go.",`+cached+`}]},
			{"role":"assistant","content":[`+want+`{"type":"tool_use","id":"a","name":"t","input":{"n":1}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[{"type":"text","text":"denied"}]},
				{"type":"text","text":"Also this.",`+cached+`}]}]`, server.fields(t)["messages"])
	}
}

func TestAnthropicSetsThreeBreakpointsUnlessTheUserHasAPolicy(t *testing.T) {
	req := ask(assistant("1"), user("2"), assistant("3"), user("4"), assistant("5"), user("6"))
	req.System = "Be brief."
	for extra, want := range map[string]int{"": 3, `{"cache_control":null}`: 0, `{"cache_control":{"type":"ephemeral","ttl":"1h"}}`: 1} {
		server := &spy{Handler: streams(messages.closing)}
		req.Model.ExtraBody = []byte(extra)
		complete(t, messages.serve(t, server), req)
		fields := server.fields(t)
		assert.Equal(t, want, strings.Count(fields["system"]+fields["messages"]+fields["cache_control"], "ephemeral"), extra)
	}
}

func TestAnthropicFailuresInsideTheStream(t *testing.T) {
	for says, c := range map[string]struct {
		event string
		kind  inference.ErrorKind
	}{
		"refused: Unsafe.": {`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"Unsafe."}}}`, rejected},
		"context window":   {`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`, overflow},
		"Bad.":             {`{"type":"error","error":{"type":"invalid_request_error","message":"Bad."}}`, rejected},
		"not started":      {`{"type":"content_block_delta","index":7,"delta":{"text":"x"}}`, transient},
	} {
		assert.ErrorContains(t, failure(t, messages.serve(t, streams(events(c.event))), ask(), c.kind), says)
	}
}
