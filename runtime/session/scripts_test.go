package session_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

var done = scripted.Says("done")

// echo answers with its latest input.
func echo(_ context.Context, req scripted.Request) (inference.Reply, error) {
	return scripted.Say("re: " + req.Input())
}

// hangs never answers.
func hangs(ctx context.Context, _ scripted.Request) (inference.Reply, error) {
	<-ctx.Done()
	return inference.Reply{}, ctx.Err()
}

func fails(kind inference.ErrorKind, cause string) scripted.Script {
	return func(context.Context, scripted.Request) (inference.Reply, error) { return scripted.Fail(kind, cause) }
}

// takes plays a script after a while.
func takes(d time.Duration, script scripted.Script) scripted.Script {
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		select {
		case <-time.After(d):
			return script(ctx, req)
		case <-ctx.Done():
			return inference.Reply{}, ctx.Err()
		}
	}
}

// replies plays one script for each reply in an agent's history, and then repeats the last.
func replies(scripts ...scripted.Script) scripted.Script {
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		n := 0
		for _, message := range req.Messages {
			if message.Role == inference.RoleAssistant {
				n++
			}
		}
		return scripts[min(n, len(scripts)-1)](ctx, req)
	}
}

// attempts plays one script for each call, and then repeats the last.
func attempts(scripts ...scripted.Script) scripted.Script {
	var calls atomic.Int32
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		return scripts[min(int(calls.Add(1)), len(scripts))-1](ctx, req)
	}
}

// once makes some calls, and from then on answers "done".
func once(calls ...inference.ToolCall) scripted.Script { return replies(scripted.Does(calls...), done) }

// toChild makes a call about the first child in the history.
func toChild(call func(id string) inference.ToolCall) scripted.Script {
	return func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		return scripted.Do(call(req.AgentIDs()[0]))
	}
}

// byInput plays the script whose key is the latest input, or else echoes it.
func byInput(scripts map[string]scripted.Script) scripted.Script {
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		if script := scripts[req.Input()]; script != nil {
			return script(ctx, req)
		}
		return echo(ctx, req)
	}
}

// amended changes each reply of a script.
func amended(script scripted.Script, change func(*inference.Reply)) scripted.Script {
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		reply, err := script(ctx, req)
		change(&reply)
		return reply, err
	}
}

func times(n int, call inference.ToolCall) []inference.ToolCall {
	return slices.Repeat([]inference.ToolCall{call}, n)
}

func offered(req scripted.Request) (names []string) {
	for _, spec := range req.Tools {
		names = append(names, spec.Name)
	}
	return names
}

// probe is a tool that remembers its calls. Give it to a Loop through option.
type probe struct {
	option loop.Option

	mu    sync.Mutex
	calls []tool.Call
}

type probeArguments struct {
	Text string `json:"text,omitempty"`
}

// tool makes a probe. If run is nil, it answers with its text in capitals.
func (s *story) tool(name string, policy tool.Policy, run func(context.Context, tool.Call) (string, error)) *probe {
	p := &probe{}
	set, err := tool.Func(tool.Definition{Name: name, Description: "A probe.", Policy: policy},
		func(ctx context.Context, call tool.Call, in probeArguments) (string, error) {
			p.mu.Lock()
			p.calls = append(p.calls, call)
			p.mu.Unlock()
			if run == nil {
				return strings.ToUpper(in.Text), nil
			}
			return run(ctx, call)
		})
	require.NoError(s, err)
	p.option = loop.WithTools(set)
	return p
}

func (p *probe) ran() []tool.Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func use(name, text string) inference.ToolCall { return scripted.Call(name, probeArguments{text}) }

// holds is a tool's work that waits at the gate.
func heldBy(gate *scripted.Gate) func(context.Context, tool.Call) (string, error) {
	return func(ctx context.Context, _ tool.Call) (string, error) { return "passed", gate.Pass(ctx) }
}

// deaf is a tool's work that ignores its context until the test is over.
func (s *story) deaf(context.Context, tool.Call) (string, error) {
	<-s.Context().Done()
	return "too late", nil
}

// toolServer is a set of tools whose first few listings fail.
type toolServer struct {
	name     string
	tools    []tool.Definition
	faults   []error
	released atomic.Int32
}

func (t *toolServer) Name() string { return t.name }

func (t *toolServer) List(context.Context, identity.SessionID) (tools []tool.Definition, err error) {
	if len(t.faults) > 0 {
		err, t.faults = t.faults[0], t.faults[1:]
	}
	return t.tools, err
}

func (t *toolServer) Call(_ context.Context, call tool.Call) (tool.Result, error) {
	return tool.Result{Text: t.name + "/" + call.Name}, nil
}

func (t *toolServer) Release(identity.SessionID) { t.released.Add(1) }

var errDisk = errors.New("no space left on device")

// faultyStore is a real store whose appends can be made to fail.
type faultyStore struct {
	journal.Store
	down atomic.Bool
	// failAt is the number of the one append that fails, counted from 1. If lands
	// is set, its records are stored all the same.
	failAt, appends atomic.Int32
	lands           atomic.Bool
}

func (f *faultyStore) Create(ctx context.Context, id identity.SessionID, name string, records [][]byte) (journal.Writer, error) {
	if f.down.Load() {
		return nil, errDisk
	}
	writer, err := f.Store.Create(ctx, id, name, records)
	return faultyWriter{writer, f}, err
}

func (f *faultyStore) Claim(ctx context.Context, id identity.SessionID) (journal.Writer, error) {
	writer, err := f.Store.Claim(ctx, id)
	return faultyWriter{writer, f}, err
}

type faultyWriter struct {
	journal.Writer
	store *faultyStore
}

func (w faultyWriter) Append(ctx context.Context, after int64, records [][]byte) error {
	switch f := w.store; {
	case !f.down.Load() && f.appends.Add(1) != f.failAt.Load():
		return w.Writer.Append(ctx, after, records)
	case f.lands.Load():
		return errors.Join(errDisk, w.Writer.Append(ctx, after, records))
	default:
		return errDisk
	}
}
