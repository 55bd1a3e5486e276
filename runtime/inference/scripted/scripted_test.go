package scripted_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func Example() {
	model := scripted.New(scripted.Steps(
		scripted.Does(scripted.Start("worker", "Count the files.")),
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			return scripted.Say("The worker found " + req.Responses()[0] + ".")
		},
	))

	req := inference.Request{Messages: []inference.Message{{Role: inference.RoleUser, Text: "How many files?"}}}
	reply, _ := model.Complete(context.Background(), req)
	call := reply.Message.ToolCalls[0]
	fmt.Println(call.Name, call.Arguments)

	req.Messages = append(req.Messages, reply.Message,
		inference.Message{Role: inference.RoleTool, ToolCallID: call.ID, Text: `{"response":"three"}`})
	reply, _ = model.Complete(context.Background(), req)
	fmt.Println(reply.Message.Text)
	// Output:
	// StartAgent {"agent_type":"worker","instructions":"Count the files."}
	// The worker found three.
}

var (
	input  = inference.Message{Role: inference.RoleUser, Text: "Go."}
	answer = inference.Message{Role: inference.RoleAssistant, Text: "Done."}
)

func calls(ids ...string) inference.Message {
	msg := inference.Message{Role: inference.RoleAssistant}
	for _, id := range ids {
		msg.ToolCalls = append(msg.ToolCalls, inference.ToolCall{ID: id, Name: "t"})
	}
	return msg
}

func result(id, text string) inference.Message {
	return inference.Message{Role: inference.RoleTool, ToolCallID: id, Text: text}
}

func TestBrokenHistoriesAreRejected(t *testing.T) {
	for name, history := range map[string][]inference.Message{
		"empty":              nil,
		"unanswered at last": {input, calls("a", "b"), result("a", "")},
		"parted by input":    {input, calls("a"), input, result("a", "")},
		"out of order":       {input, calls("a", "b"), result("b", ""), result("a", "")},
		"answered twice":     {input, calls("a"), result("a", ""), result("a", "")},
		"stray result":       {input, result("a", "")},
	} {
		_, err := scripted.New(scripted.Says("hi")).Complete(t.Context(), inference.Request{Messages: history})
		var failure *inference.Error
		require.ErrorAs(t, err, &failure, name)
		assert.Equal(t, inference.Rejected, failure.Kind, name)
	}
}

func TestRequestTellsAScriptWhereItStands(t *testing.T) {
	last := []inference.Message{result("b", `{"agent_id":"y","response":"two"}`), result("c", `{"agent_id":"x"}`), result("d", "text")}
	req := scripted.Request{Request: inference.Request{
		Tools: []inference.ToolSpec{{Name: "t"}},
		Messages: []inference.Message{
			input, calls("a"), result("a", `{"agent_id":"x","response":"one"}`), answer,
			input, calls("b", "c", "d"), last[0], last[1], last[2], {Role: inference.RoleUser, Text: "Also."},
		},
	}}
	assert.Equal(t, "Also.", req.Input())
	assert.Equal(t, 1, req.Turn())
	assert.Equal(t, 1, req.Step())
	assert.Equal(t, last, req.Results())
	assert.Equal(t, []string{"two"}, req.Responses())
	assert.Equal(t, []string{"x", "y"}, req.AgentIDs())
	assert.True(t, req.Offers("t"))
	assert.False(t, req.Offers("u"))
}

func TestScriptsAreRoutedAndCallsCounted(t *testing.T) {
	model := scripted.New(scripted.ByModel(map[string]scripted.Script{
		"small": scripted.Says("small"),
		"large": scripted.BySystem(map[string]scripted.Script{"lead": scripted.Says("lead"), "co-lead": scripted.Says("co-lead")}),
	}), scripted.WithRecording())
	for _, c := range []struct{ model, system, want string }{
		{"small", "You lead.", "small"}, {"large", "You lead.", "lead"}, {"large", "You co-lead.", "co-lead"},
		{"large", "You follow.", ""}, {"huge", "", ""},
	} {
		reply, err := model.Complete(t.Context(), inference.Request{
			Model: inference.Model{Name: c.model}, System: c.system, Messages: []inference.Message{input},
		})
		assert.Equal(t, c.want, reply.Message.Text)
		assert.Equal(t, c.want == "", err != nil)
	}
	assert.Equal(t, 5, model.Calls())
	assert.Equal(t, "huge", model.Requests()[4].Model.Name)
	assert.Panics(t, func() { scripted.New(nil).Requests() })
}

func TestCallsEncodeTheirArguments(t *testing.T) {
	for want, call := range map[string]inference.ToolCall{
		`t {}`:      scripted.Call("t", nil),
		`t {"cut`:   scripted.Call("t", `{"cut`),
		`t {"n":1}`: scripted.Call("t", scripted.Args{"n": 1}),
		`StopAgent {"agent_id":"x","close":true}`:                               scripted.Close("x"),
		`MessageAgent {"agent_id":"x","message":"m","wait_for_response":false}`: scripted.Send("x", "m", scripted.Background()),
	} {
		assert.Equal(t, want, call.Name+" "+call.Arguments)
	}
}
