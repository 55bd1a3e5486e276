package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/inference"
)

func finishedItems(items ...string) (stream string) {
	for _, item := range items {
		stream += events(`{"type":"response.output_item.done","item":` + item + `}`)
	}
	return stream + responses.closing
}

func TestResponsesReplaysItemsOnlyIfTheyWouldBeTakenBack(t *testing.T) {
	const (
		encrypted = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"gAAA"}`
		bare      = `{"type":"reasoning","id":"rs_1","summary":[]}`
		said      = `{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"So."}]}`
		called    = `{"type":"function_call","id":"fc_1","call_id":"a","name":"t","arguments":"{}"}`
		plain     = `{"type":"message","role":"assistant","content":"So."},{"type":"function_call","call_id":"a","name":"t","arguments":"{}"}`
	)
	for name, c := range map[string]struct{ stream, want string }{
		"encrypted":     {finishedItems(encrypted, said, called), encrypted + "," + said + "," + called},
		"with a phase":  {finishedItems(said, called), said + "," + called},
		"not encrypted": {finishedItems(bare, said, called), plain},
		"left dangling": {finishedItems(said, called, encrypted), plain},
		"only in the last event": {
			events(`{"type":"response.completed","response":{"output":[` + encrypted + "," + called + `]}}`), encrypted + "," + called,
		},
	} {
		server := &spy{Handler: streams(c.stream)}
		client := responses.serve(t, server)
		complete(t, client, ask(journaled(t, complete(t, client, ask()).Message), result("a", "")))
		assert.JSONEq(t, `[{"type":"message","role":"user","content":"Go."},`+c.want+
			`,{"type":"function_call_output","call_id":"a","output":""}]`, server.fields(t)["input"], name)
	}
}

func TestResponsesStoresNothingAndKeepsArgumentsOptional(t *testing.T) {
	server, req := &spy{Handler: streams(responses.closing)}, ask()
	req.Model.Effort, req.Model.ExtraBody = "high", []byte(`{"reasoning":{"summary":"auto"}}`)
	req.Tools = []inference.ToolSpec{{Name: "t", Schema: []byte(`{"properties":{}}`)}}
	complete(t, responses.serve(t, server), req)
	assert.Subset(t, server.fields(t), map[string]string{
		"store":     "false",
		"include":   `["reasoning.encrypted_content"]`,
		"reasoning": `{"effort":"high","summary":"auto"}`,
		"tools":     `[{"type":"function","name":"t","parameters":{"properties":{}},"strict":false}]`,
	})
}

func TestResponsesFailuresInsideTheStream(t *testing.T) {
	for says, c := range map[string]struct {
		stream string
		kind   inference.ErrorKind
	}{
		"refused: No.": {finishedItems(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`), rejected},
		"Too long.":    {events(`{"type":"error","code":"context_length_exceeded","message":"Too long."}`), overflow},
		"Slow down.":   {events(`{"type":"error","error":{"code":"rate_limit_exceeded","message":"Slow down."}}`), transient},
		"Flagged.":     {events(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"Flagged."}}}`), rejected},
	} {
		assert.ErrorContains(t, failure(t, responses.serve(t, streams(c.stream)), ask(), c.kind), says)
	}
}
