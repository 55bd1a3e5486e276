package rig_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
)

type options = []rig.Option

func node(name identity.AgentName, delegates ...identity.AgentName) loop.Definition {
	return check(loop.Define(loop.WithName(name), loop.WithInference(client, small), loop.WithDelegates(delegates...)))
}

// problems lists the kind, without its prefix, and the name of each.
func problems(t *testing.T, opts ...rig.Option) (found []string) {
	t.Helper()
	_, err := rig.Define(opts...)
	if err == nil {
		return nil
	}
	var all rig.DefinitionErrors
	require.ErrorAs(t, err, &all)
	for _, problem := range all {
		assert.Contains(t, problem.Message, ";", "a message gives the cause and the mend")
		found = append(found, strings.TrimSpace(strings.TrimPrefix(string(problem.Kind), "Definition")+" "+problem.Name))
	}
	return found
}

func TestDefineJudgesTheGraph(t *testing.T) {
	loops, a, onlyA := rig.WithLoops, node("a"), rig.WithPrimers("a")
	far := check(loop.Define(loop.WithName("far"), loop.WithRemote(loop.Remote{Agent: struct{ foreign.Agent }{}})))
	chooser := check(loop.Define(loop.WithName("a"), loop.WithInference(client, small), loop.WithDelegates("far"),
		loop.WithRuntimes(loop.Runtime{Delegate: "far", Name: "cheap", Inference: inference.Binding{Client: client, Model: small}})))
	for name, tt := range map[string]struct {
		options options
		want    []string
	}{
		"self-delegation":   {options{loops(node("a", "a")), onlyA}, nil},
		"a cycle":           {options{loops(node("a", "b"), node("b", "a")), onlyA}, nil},
		"a diamond":         {options{loops(node("a", "b", "c"), node("b", "d"), node("c", "d"), node("d")), onlyA}, nil},
		"two primers":       {options{loops(a, node("b")), rig.WithPrimers("a", "b"), rig.WithActivePrimer("b")}, nil},
		"a remote delegate": {options{loops(node("a", "far"), far), onlyA}, nil},

		"nothing":            {nil, []string{"MissingPrimer"}},
		"a blank Loop":       {options{loops(a, loop.Definition{}), onlyA}, []string{"BlankLoop"}},
		"a repeated Loop":    {options{loops(a), loops(a), onlyA}, []string{"DuplicateLoop a"}},
		"no model":           {options{loops(check(loop.Define(loop.WithName("a")))), onlyA}, []string{"MissingModel a"}},
		"unknown delegates":  {options{loops(node("a", "y", "x")), onlyA}, []string{"UnknownDelegate x", "UnknownDelegate y"}},
		"an island":          {options{loops(a, node("b", "c"), node("c", "b")), onlyA}, []string{"UnreachableLoop b", "UnreachableLoop c"}},
		"an edge backwards":  {options{loops(a, node("b", "a")), onlyA}, []string{"UnreachableLoop b"}},
		"an unknown primer":  {options{loops(a), rig.WithPrimers("x")}, []string{"UnknownPrimer x"}},
		"a repeated primer":  {options{loops(a), onlyA, onlyA}, []string{"DuplicatePrimer a"}},
		"no active primer":   {options{loops(a, node("b")), rig.WithPrimers("a", "b")}, []string{"InvalidActivePrimer"}},
		"an active delegate": {options{loops(node("a", "b"), node("b")), onlyA, rig.WithActivePrimer("b")}, []string{"InvalidActivePrimer b"}},
		"a remote's runtime": {options{loops(chooser, far), onlyA}, []string{"ForeignRuntime far"}},
		"a mute classifier":  {options{loops(a), onlyA, rig.WithClassifier(hustle.Classifier{})}, []string{"InvalidClassifier classifier"}},
		"a repeated option":  {options{loops(a), onlyA, rig.WithBudget(rig.Budget{}), rig.WithBudget(rig.Budget{})}, []string{"DuplicateOption WithBudget"}},
		"everything at once": {options{
			rig.WithHustleLimits(rig.HustleLimits{BlockingConcurrent: -1, BlockingQueued: -1, BackgroundConcurrent: -1, BackgroundQueued: -1}),
			rig.WithBudget(rig.Budget{ModelCalls: -1, Tokens: -1}),
			rig.WithDelegationLimits(rig.DelegationLimits{Depth: -1, Quota: -1}),
			rig.WithPrimers("a", "a", "y"),
			loops(node("a", "x"), node("b"), node("b"), loop.Definition{}),
		}, []string{
			"UnknownDelegate x", "DuplicateLoop b", "BlankLoop", "DuplicatePrimer a", "UnknownPrimer y", "InvalidActivePrimer", "UnreachableLoop b",
			"InvalidDelegationLimits depth", "InvalidDelegationLimits quota", "InvalidBudget modelCalls", "InvalidBudget tokens",
			"InvalidHustleLimits blockingConcurrent", "InvalidHustleLimits blockingQueued",
			"InvalidHustleLimits backgroundConcurrent", "InvalidHustleLimits backgroundQueued",
		}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tt.want, problems(t, tt.options...)) })
	}
}

func TestRandomGraphsAgreeWithNaiveReachability(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := 1 + random.IntN(12)
		name := func(i int) identity.AgentName { return identity.AgentName(fmt.Sprint("l", i)) }
		edges, loops := make([][]identity.AgentName, n), make([]loop.Definition, n)
		for i := range n {
			for range random.IntN(4) {
				edges[i] = append(edges[i], name(random.IntN(n)))
			}
			loops[i] = node(name(i), edges[i]...)
		}
		reached := map[identity.AgentName]bool{name(random.IntN(n)): true, name(random.IntN(n)): true}
		primers := slices.Sorted(maps.Keys(reached))

		for range n {
			for from, targets := range edges {
				for _, to := range targets {
					reached[to] = reached[to] || reached[name(from)]
				}
			}
		}
		var want []string
		for i := range n {
			if !reached[name(i)] {
				want = append(want, "UnreachableLoop "+string(name(i)))
			}
		}
		require.Equal(t, want, problems(t, rig.WithLoops(loops...), rig.WithPrimers(primers...), rig.WithActivePrimer(primers[0])), "seed %d", seed)
	}
}

func TestALoopThatIsNotKnownYetMayReachTheOthers(t *testing.T) {
	a, c := node("a", "b"), node("c")
	graph := rig.Graph{Primers: []identity.AgentName{"a"}, Loops: []rig.Node{{Name: "a", Definition: &a}, {Name: "b"}, {Name: "c", Definition: &c}}}

	assert.Empty(t, rig.Check(graph))
	assert.Equal(t, map[identity.AgentName]int{"a": 0, "b": 1}, graph.Levels())
}

func TestTheRevisionCoversLoopsPrimersAndLimits(t *testing.T) {
	a, b, onlyA := node("a", "b"), node("b", "a"), rig.WithPrimers("a")
	both := rig.WithLoops(a, b)
	revision := func(opts ...rig.Option) string { return check(rig.Define(opts...)).Revision() }
	classifier := func(instructions string, model inference.Model) rig.Option {
		return rig.WithClassifier(hustle.Classifier{Instructions: instructions, Inference: inference.Binding{Client: client, Model: model}})
	}

	assert.Equal(t, revision(both, onlyA), revision(rig.WithLoops(b, a), onlyA, rig.WithActivePrimer("a"), rig.WithSource("text"),
		rig.WithDelegationLimits(rig.DelegationLimits{Depth: 3, Quota: 64}), rig.WithBudget(rig.Budget{ModelCalls: 2000})))
	assert.Equal(t, revision(both, rig.WithPrimers("a", "b"), rig.WithActivePrimer("a")), revision(both, rig.WithPrimers("b", "a"), rig.WithActivePrimer("a")))

	seen := map[string]bool{}
	for i, opts := range []options{
		{both, onlyA},
		{rig.WithLoops(a, node("b")), onlyA},
		{both, rig.WithPrimers("b")},
		{both, rig.WithPrimers("a", "b"), rig.WithActivePrimer("a")},
		{both, rig.WithPrimers("a", "b"), rig.WithActivePrimer("b")},
		{both, onlyA, rig.WithDelegationLimits(rig.DelegationLimits{Depth: 1})},
		{both, onlyA, rig.WithDelegationLimits(rig.DelegationLimits{Quota: 1})},
		{both, onlyA, rig.WithBudget(rig.Budget{ModelCalls: 1})},
		{both, onlyA, rig.WithBudget(rig.Budget{Tokens: 1})},
		{both, onlyA, rig.WithHustleLimits(rig.HustleLimits{BackgroundQueued: 1})},
		{both, onlyA, rig.WithFingerprint("a")},
		{both, onlyA, classifier("a", small)},
		{both, onlyA, classifier("b", small)},
		{both, onlyA, classifier("a", large)},
	} {
		assert.False(t, seen[revision(opts...)], "row %d repeats a revision", i)
		seen[revision(opts...)] = true
	}
}

func TestARigIsImmutable(t *testing.T) {
	loops, primers := []loop.Definition{node("a")}, []identity.AgentName{"a"}
	opts := options{rig.WithLoops(loops...), rig.WithPrimers(primers...)}
	loops[0], primers[0] = node("a", "x"), "x"
	definition, err := rig.Define(opts...)
	require.NoError(t, err)
	definition.Primers()[0] = "x"

	assert.Equal(t, []identity.AgentName{"a"}, definition.Primers())
	assert.Equal(t, identity.AgentName("a"), definition.ActivePrimer())
	a, _ := definition.Loop("a")
	assert.Empty(t, a.Delegates())
}

func TestARigWithoutAStoreCannotRun(t *testing.T) {
	_, err := check(rig.Define(rig.WithLoops(node("a")), rig.WithPrimers("a"))).Run(t.Context(), "go")
	assert.ErrorContains(t, err, "WithSessionStore")
}
