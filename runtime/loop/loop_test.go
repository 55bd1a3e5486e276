package loop_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

var (
	client = scripted.New(scripted.Says("done"))
	mini   = inference.Binding{Client: client, Model: inference.Model{Name: "mini"}}
	remote = loop.Remote{Agent: struct{ foreign.Agent }{}}
)

type options = []loop.Option

func define(t *testing.T, opts ...loop.Option) loop.Definition {
	t.Helper()
	definition, err := loop.Define(append(options{loop.WithName("lead")}, opts...)...)
	require.NoError(t, err)
	return definition
}

func function(t *testing.T, definition tool.Definition) tool.Set {
	t.Helper()
	set, err := tool.Func(definition, func(context.Context, tool.Call, struct{}) (string, error) { return "", nil })
	require.NoError(t, err)
	return set
}

func TestDefineReportsEachProblem(t *testing.T) {
	worker, get := loop.WithDelegates("worker"), function(t, tool.Definition{Name: "get"})
	cheap := loop.Runtime{Delegate: "worker", Name: "cheap", Inference: mini}
	for want, rows := range map[loop.DefinitionErrorKind][]options{
		loop.DefinitionDuplicateOption: {
			{loop.WithName("again")},
			{loop.WithDelegation(loop.Delegation{}), loop.WithDelegation(loop.Delegation{})},
			{loop.WithDescription(""), loop.WithDescription("")},
			{loop.WithInstructions("a"), loop.WithInstructions("b")},
			{loop.WithInference(client, mini.Model), loop.WithInference(client, mini.Model)},
			{loop.WithLimits(loop.Limits{}), loop.WithLimits(loop.Limits{})},
			{loop.WithOutputSchema(nil), loop.WithOutputSchema(nil)},
			{loop.WithRemote(remote), loop.WithRemote(remote)},
		},
		loop.DefinitionInvalidModel: {
			{loop.WithInference(nil, mini.Model)},
			{loop.WithInference(client, inference.Model{})},
			{loop.WithInference(client, inference.Model{Name: "m", Timeout: -1})},
			{loop.WithInference(client, inference.Model{Name: "m", ExtraBody: []byte("[]")})},
		},
		loop.DefinitionBlankDelegate:     {{loop.WithDelegates("worker", " ")}},
		loop.DefinitionInvalidDelegation: {{loop.WithDelegation(loop.Delegation{Style: 7})}},
		loop.DefinitionInvalidMode: {
			{loop.WithModes(loop.Mode{})},
			{loop.WithModes(loop.Mode{Name: "a"}), loop.WithModes(loop.Mode{Name: "a"})},
			{loop.WithModes(loop.Mode{Name: "a", Tools: []string{"get_["}})},
			{loop.WithModes(loop.Mode{Name: "a", Inference: inference.Binding{Model: inference.Model{Effort: "high"}}})},
		},
		loop.DefinitionInvalidRuntime: {
			{loop.WithRuntimes(cheap)},
			{worker, loop.WithRuntimes(cheap, cheap)},
			{worker, loop.WithRuntimes(loop.Runtime{Delegate: "worker", Inference: mini})},
			{worker, loop.WithRuntimes(loop.Runtime{Delegate: "worker", Name: "a"})},
			{worker, loop.WithRuntimes(loop.Runtime{Delegate: "worker", Name: "a", Inference: mini, Efforts: []string{""}})},
		},
		loop.DefinitionInvalidTools: {{loop.WithTools(nil)}, {loop.WithTools(get, get)}},
		loop.DefinitionInvalidOutputSchema: {
			{loop.WithOutputSchema([]byte(`{"type":`))},
			{loop.WithOutputSchema([]byte(`{} {}`))},
			{loop.WithOutputSchema([]byte(`{"type": "thing"}`))},
			{loop.WithOutputSchema([]byte(`{"allOf": [{"$ref": "#"}]}`))},
		},
		loop.DefinitionInvalidLimits: {
			{loop.WithLimits(loop.Limits{Steps: -1})},
			{loop.WithLimits(loop.Limits{ParallelToolCalls: -1})},
			{loop.WithLimits(loop.Limits{ToolResultBytes: -1})},
		},
		loop.DefinitionInvalidRemote: {
			{loop.WithRemote(loop.Remote{})},
			{loop.WithRemote(loop.Remote{Agent: remote.Agent, Timeout: -1})},
			{loop.WithRemote(remote), worker},
			{loop.WithRemote(remote), loop.WithInstructions("a")},
			{loop.WithRemote(remote), loop.WithTools(get)},
		},
	} {
		for i, opts := range rows {
			t.Run(fmt.Sprint(want, "/", i), func(t *testing.T) {
				_, err := loop.Define(append(options{loop.WithName("lead")}, opts...)...)
				var problems loop.DefinitionErrors
				require.ErrorAs(t, err, &problems)
				require.Len(t, problems, 1)
				assert.Equal(t, want, problems[0].Kind)
			})
		}
	}
}

func TestDefineReportsAllProblemsAtOnce(t *testing.T) {
	_, err := loop.Define(loop.WithDelegates(""), loop.WithLimits(loop.Limits{Steps: -1}))

	assert.Regexp(t, "^DefinitionBlankName: .*\nDefinitionBlankDelegate: .*\nDefinitionInvalidLimits: steps.*$", err.Error())
	var first *loop.DefinitionError
	require.ErrorAs(t, err, &first)
	assert.Equal(t, loop.DefinitionBlankName, first.Kind)
}

func TestDefaults(t *testing.T) {
	definition := define(t, loop.WithDelegates("b", "a", "b"), loop.WithDelegates("absent", "a"))

	assert.Equal(t, []identity.AgentName{"a", "absent", "b"}, definition.Delegates())
	assert.Equal(t, loop.DelegationSyncOnly, definition.Delegation().Style)
	assert.Equal(t, loop.Limits{Steps: 25, ParallelToolCalls: 8, ToolResultBytes: 65536}, definition.Limits())
	assert.Equal(t, time.Hour, define(t, loop.WithRemote(remote)).Remote().Timeout)
}

func TestDefinitionsAreImmutable(t *testing.T) {
	build := func(tamper bool) loop.Definition {
		delegates, words, object := []identity.AgentName{"worker"}, []string{"low"}, []byte(`{"title":"a"}`)
		binding := inference.Binding{Client: client, Model: inference.Model{Name: "m", ExtraBody: object}}
		modes := []loop.Mode{{Name: "strict", Tools: words, Inference: binding}}
		runtimes := []loop.Runtime{{Delegate: "worker", Name: "cheap", Efforts: words, Inference: binding}}
		sets := []tool.Set{function(t, tool.Definition{Name: "get"})}
		opts := options{
			loop.WithDelegates(delegates...), loop.WithInference(client, binding.Model), loop.WithModes(modes...),
			loop.WithRuntimes(runtimes...), loop.WithOutputSchema(object), loop.WithTools(sets...),
		}
		if tamper {
			delegates[0], words[0], object[10], modes[0].Name, runtimes[0].Name, sets[0] = "x", "x", 'x', "x", "x", nil
		}
		return define(t, opts...)
	}
	want, got := build(false), build(true)

	strict, _ := got.Mode("strict")
	for _, mode := range append(got.Modes(), strict) {
		mode.Tools[0], mode.Inference.Model.ExtraBody[10] = "x", 'x'
	}
	entry := got.Runtimes("worker")[0]
	entry.Efforts[0], entry.Inference.Model.ExtraBody[10] = "x", 'x'
	got.Delegates()[0], got.Inference().Model.ExtraBody[10], got.ToolSets()[0] = "x", 'x', nil

	assert.Equal(t, want.PolicyRevision(), got.PolicyRevision())
	assert.Equal(t, want.Delegates(), got.Delegates())
	assert.Equal(t, want.Inference(), got.Inference())
	assert.Equal(t, want.Modes(), got.Modes())
	assert.Equal(t, want.Runtimes("worker"), got.Runtimes("worker"))
	assert.Equal(t, want.OutputSchema(), got.OutputSchema())
	assert.NotNil(t, got.ToolSets()[0])
}

func TestAModesGlobGivesTheSlashNoMeaning(t *testing.T) {
	mode := loop.Mode{Tools: []string{"get*"}}
	assert.True(t, mode.Permits("get/pods"))
	assert.False(t, mode.Permits("set/pods"))
}
