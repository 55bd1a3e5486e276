package loop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

func TestTheRevisionIgnoresOrderRepeatsAndLayout(t *testing.T) {
	get, put := function(t, tool.Definition{Name: "get"}), function(t, tool.Definition{Name: "put"})
	runtime := func(name string, efforts ...string) loop.Runtime {
		return loop.Runtime{Delegate: "a", Name: name, Inference: mini, Efforts: efforts}
	}
	tidy := define(t,
		loop.WithDelegates("a", "b"),
		loop.WithModes(loop.Mode{Name: "m", Tools: []string{"get", "put"}}, loop.Mode{Name: "n"}),
		loop.WithRuntimes(runtime("r", "high", "low"), runtime("s")),
		loop.WithTools(get, put),
		loop.WithOutputSchema([]byte(`{"properties":{"a":{},"b":{"title":"<b>"}},"type":"object"}`)),
	)
	messy := define(t,
		loop.WithOutputSchema([]byte("\uFEFF{\r\n \"type\": \"object\",\r\n \"properties\": {\"b\": {\"title\": \"\\u003cb>\"}, \"a\": {}}\r\n}\r\n")),
		loop.WithTools(put), loop.WithTools(get),
		loop.WithRuntimes(runtime("s"), runtime("r", "low", "high", "low")),
		loop.WithModes(loop.Mode{Name: "n"}, loop.Mode{Name: "m", Tools: []string{"put", "get", "put"}}),
		loop.WithDelegates("b", "a"), loop.WithDelegates("b"),
		loop.WithDelegation(loop.Delegation{Style: loop.DelegationSyncOnly}),
		loop.WithLimits(loop.Limits{Steps: 25}),
	)

	assert.Equal(t, tidy.PolicyRevision(), messy.PolicyRevision())
	assert.Equal(t, tidy.OutputSchema(), messy.OutputSchema(), "one revision means one prompt")
}

func TestTheRevisionChangesWithEverythingElse(t *testing.T) {
	model := func(m inference.Model) options { return options{loop.WithInference(client, m)} }
	mode := func(m loop.Mode) options { return options{loop.WithModes(m)} }
	runtime := func(r loop.Runtime) options { return options{loop.WithDelegates("a", "b"), loop.WithRuntimes(r)} }
	tools := func(d tool.Definition) options { return options{loop.WithTools(function(t, d))} }
	seen := map[string]int{}
	for i, opts := range []options{
		{},
		{loop.WithDescription("a")},
		{loop.WithInstructions("a")},
		{loop.WithFingerprint("a")},
		{loop.WithDelegates("a")},
		{loop.WithDelegates("ab")},
		{loop.WithDelegates("a", "b")},
		{loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged})},
		{loop.WithOutputSchema([]byte(`{}`))},
		{loop.WithOutputSchema([]byte(`{"const": 9007199254740992}`))},
		{loop.WithOutputSchema([]byte(`{"const": 9007199254740993}`))},
		{loop.WithLimits(loop.Limits{Steps: 1})},
		{loop.WithLimits(loop.Limits{ParallelToolCalls: 1})},
		{loop.WithLimits(loop.Limits{ToolResultBytes: 1})},
		{loop.WithRemote(remote)},
		{loop.WithRemote(loop.Remote{Agent: remote.Agent, Timeout: 1})},
		model(inference.Model{Name: "a"}),
		model(inference.Model{Name: "b"}),
		model(inference.Model{Name: "a", Effort: "low"}),
		model(inference.Model{Name: "a", MaxOutputTokens: 1}),
		model(inference.Model{Name: "a", ContextWindow: 1}),
		model(inference.Model{Name: "a", Timeout: 1}),
		model(inference.Model{Name: "a", ExtraBody: []byte(`{"seed": 1}`)}),
		mode(loop.Mode{Name: "a"}),
		mode(loop.Mode{Name: "b"}),
		mode(loop.Mode{Name: "a", Description: "a"}),
		mode(loop.Mode{Name: "a", Instructions: "a"}),
		mode(loop.Mode{Name: "a", Inference: mini}),
		mode(loop.Mode{Name: "a", Tools: []string{}}),
		mode(loop.Mode{Name: "a", Tools: []string{"a"}}),
		runtime(loop.Runtime{Delegate: "a", Name: "a", Inference: mini}),
		runtime(loop.Runtime{Delegate: "b", Name: "a", Inference: mini}),
		runtime(loop.Runtime{Delegate: "a", Name: "b", Inference: mini}),
		runtime(loop.Runtime{Delegate: "a", Name: "a", Inference: mini, Efforts: []string{"low"}}),
		runtime(loop.Runtime{Delegate: "a", Name: "a", Inference: inference.Binding{Client: client, Model: inference.Model{Name: "b"}}}),
		tools(tool.Definition{Name: "a"}),
		tools(tool.Definition{Name: "b"}),
		tools(tool.Definition{Name: "a", Description: "a"}),
		tools(tool.Definition{Name: "a", Schema: []byte(`{}`)}),
		tools(tool.Definition{Name: "a", Policy: tool.Policy{Approval: tool.ApprovalAlways}}),
		tools(tool.Definition{Name: "a", Policy: tool.Policy{Idempotent: true}}),
		tools(tool.Definition{Name: "a", Policy: tool.Policy{MaxCalls: 1}}),
	} {
		revision := define(t, opts...).PolicyRevision()
		earlier, repeated := seen[revision]
		assert.False(t, repeated, "rows %d and %d share a revision", earlier, i)
		seen[revision] = i
	}
}
