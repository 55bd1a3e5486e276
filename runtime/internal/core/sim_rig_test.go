package core_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// dice is a run's one source of chance.
type dice struct{ *rand.Rand }

func (d dice) chance(percent float64) bool { return d.Float64()*100 < percent }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// The core never calls a client, a set or a remote. The world answers for them.
type (
	idleClient struct{ inference.Client }
	idleRemote struct{ foreign.Agent }
	idleSet    struct{ tool.Set }
)

func (idleSet) Name() string { return "box" }

// toolbox is what every tool set offers.
var toolbox = []tool.Definition{
	{Name: "read", Schema: []byte(`{"properties": null}`), Policy: tool.Policy{Idempotent: true}},
	{Name: "write", Schema: []byte(`{"properties": {"n": {"type": "integer", "description": "<n> & \u2028"}}}`)},
	{Name: "scarce", Description: "bad \xff text", Schema: []byte(`not JSON`), Policy: tool.Policy{MaxCalls: 2, Idempotent: true}},
	{Name: "guarded", Policy: tool.Policy{Approval: tool.ApprovalAlways, MaxCalls: 3}},
	{Name: "hurried", Policy: tool.Policy{Approval: tool.ApprovalAlways, ApprovalTimeout: 3 * time.Second, Idempotent: true}},
	{Name: "judged", Policy: tool.Policy{Approval: tool.ApprovalClassify}},
}

func policyOf(name string) tool.Policy {
	i := slices.IndexFunc(toolbox, func(t tool.Definition) bool { return t.Name == name })
	must(i >= 0, "a tool was called that no set offers")
	return toolbox[i].Policy
}

// The one mode and the one runtime that a Loop may have, each named as its model is.
const (
	strictMode   = "strict"
	cheapRuntime = "cheap"
	lowEffort    = "low"
)

var strictTools = []string{"read", "judged"}

// loopSpec is a Loop as the oracle knows it. An edit makes a new one.
type loopSpec struct {
	name                                 identity.AgentName
	version                              int
	delegates                            []identity.AgentName
	catalog                              identity.AgentName // The delegate that has a runtime, if any.
	foreign, managed, mode, tools, typed bool
	window                               int
	limits                               loop.Limits

	definition loop.Definition
}

func (l loopSpec) define() *loopSpec {
	options := []loop.Option{loop.WithName(l.name), loop.WithFingerprint(fmt.Sprint(l.version))}
	when := func(wanted bool, more ...loop.Option) {
		if wanted {
			options = append(options, more...)
		}
	}
	model := func(name string) inference.Binding {
		return inference.Binding{Client: idleClient{}, Model: inference.Model{Name: name, ContextWindow: l.window}}
	}
	when(l.foreign, loop.WithRemote(loop.Remote{Agent: idleRemote{}, Timeout: 10 * time.Second}))
	when(!l.foreign, loop.WithInference(idleClient{}, model(string(l.name)).Model), loop.WithDelegates(l.delegates...), loop.WithLimits(l.limits))
	when(l.managed, loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged}))
	when(l.mode, loop.WithModes(loop.Mode{Name: strictMode, Inference: model(strictMode), Tools: strictTools}))
	when(l.catalog != "", loop.WithRuntimes(loop.Runtime{Delegate: l.catalog, Name: cheapRuntime, Inference: model(cheapRuntime), Efforts: []string{lowEffort}}))
	when(l.tools, loop.WithTools(idleSet{}))
	when(l.typed, loop.WithOutputSchema([]byte(`{"type":"object"}`)))
	var err error
	l.definition, err = loop.Define(options...)
	check(err)
	return &l
}

type rigSpec struct {
	loops      map[identity.AgentName]*loopSpec
	primers    []identity.AgentName
	limits     event.Limits
	hustles    hustle.Limits
	classifier bool
}

var loopNames = []identity.AgentName{"a", "b", "c", "d", "e"}

func randomRig(d dice) rigSpec {
	names := loopNames[:1+d.IntN(len(loopNames))]
	r := rigSpec{loops: map[identity.AgentName]*loopSpec{}, primers: names[:min(len(names), pick(d, 1, 1, 2))]}
	for i, name := range slices.Backward(names) {
		if d.chance(5) || i > 0 && d.chance(15) {
			r.loops[name] = loopSpec{name: name, foreign: true}.define()
			continue
		}
		l := loopSpec{
			name: name, managed: d.chance(75), mode: d.chance(40), tools: d.chance(50), typed: d.chance(15),
			window: pick(d, 0, 0, 0, 0, 300, 1200, 1500, 2000),
			limits: loop.Limits{Steps: pick(d, 2, 6, 25, 25), ParallelToolCalls: pick(d, 1, 2, 8), ToolResultBytes: pick(d, 1, 200, 0)},
		}
		for _, target := range names {
			if d.chance(80) {
				l.delegates = append(l.delegates, target)
				if known := r.loops[target]; known != nil && !known.foreign && d.chance(50) {
					l.catalog = target
				}
			}
		}
		r.loops[name] = l.define()
	}
	r.rollLimits(d)
	return r
}

func (r *rigSpec) rollLimits(d dice) {
	r.limits = event.Limits{
		Depth: pick(d, 1, 2, 3, 3, 4, 4, 5, 5), Quota: pick(d, 2, 6, 12, 20),
		ModelCalls: pick[int64](d, 6, 20, 2000, 2000, 2000, 2000), Tokens: pick[int64](d, 0, 0, 0, 0, 0, 5000),
	}
	r.hustles = hustle.Limits{BlockingConcurrent: 1 + d.IntN(2), BlockingQueued: 1 + d.IntN(2), BackgroundConcurrent: 1, BackgroundQueued: 1}
	r.classifier = d.chance(75)
}

// edited returns the rig with other limits, and one Loop changed or removed.
func (r rigSpec) edited(d dice) rigSpec {
	r.rollLimits(d)
	r.loops = maps.Clone(r.loops)
	target, removed := pick(d, slices.Sorted(maps.Keys(r.loops))...), d.chance(30)
	for name, l := range r.loops {
		if name == target || removed && slices.Contains(l.delegates, target) {
			next := *l
			next.version++
			next.catalog = ""
			next.delegates = slices.DeleteFunc(slices.Clone(l.delegates), func(n identity.AgentName) bool { return removed && n == target })
			r.loops[name] = next.define()
		}
	}
	if removed {
		delete(r.loops, target)
	}
	return r
}

func (r rigSpec) plan() *core.Plan {
	plan := &core.Plan{
		Revision: "simulated", Loops: map[identity.AgentName]*loop.Definition{},
		Primers: r.primers, ActivePrimer: r.primers[0], Limits: r.limits, Hustles: r.hustles,
	}
	for name, l := range r.loops {
		plan.Loops[name] = &l.definition
	}
	if r.classifier {
		plan.Classifier = &hustle.Classifier{Inference: inference.Binding{Client: idleClient{}, Model: inference.Model{Name: classifierModel}}}
	}
	return plan
}

const classifierModel = "classifier"

// modelOf names the only model that an agent may be given.
func modelOf(started event.LoopStarted) string {
	return cmp.Or(started.Runtime.Name, started.Mode, string(started.Loop))
}
