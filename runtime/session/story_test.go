package session_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// story is one test's world: a SQLite store, some Loops with a scripted model
// each, and the session that was last started or restored.
type story struct {
	*testing.T
	store   *faultyStore
	loops   []loop.Definition
	models  map[string]*scripted.Model
	options []rig.Option
	session *session.Session
	// fakeClock is false for a story with real sockets, in which nothing settles.
	fakeClock bool
}

// tell runs a story on a fake clock, which moves only when everything waits.
func tell(t *testing.T, plot func(s *story)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStory(t)
		s.fakeClock = true
		plot(s)
	})
}

func newStory(t *testing.T) *story {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return &story{T: t, store: &faultyStore{Store: store}, models: map[string]*scripted.Model{}}
}

var (
	managed     = loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged})
	interactive = control.Interactive(true)
	background  = scripted.Background()
)

// model makes a binding whose requests are found under its name.
func (s *story) model(name string, script scripted.Script) inference.Binding {
	s.models[name] = scripted.New(script, scripted.WithRecording())
	return inference.Binding{Client: s.models[name], Model: inference.Model{Name: name}}
}

// loop adds a Loop with a model of the same name. The first is the primer.
func (s *story) loop(name string, script scripted.Script, options ...loop.Option) {
	model := s.model(name, script)
	s.define(name, append(options, loop.WithInference(model.Client, model.Model))...)
}

// define adds a Loop, or replaces the one of that name.
func (s *story) define(name string, options ...loop.Option) {
	s.Helper()
	definition, err := loop.Define(append(options, loop.WithName(identity.AgentName(name)))...)
	require.NoError(s, err)
	if i := slices.IndexFunc(s.loops, func(d loop.Definition) bool { return d.Name() == definition.Name() }); i >= 0 {
		s.loops[i] = definition
	} else {
		s.loops = append(s.loops, definition)
	}
}

// team is a managed lead and its worker.
func (s *story) team(lead, worker scripted.Script, workerOptions ...loop.Option) {
	s.loop("lead", lead, managed, loop.WithDelegates("worker"))
	s.loop("worker", worker, workerOptions...)
}

// hierarchy is a managed lead, its managed middle, and the middle's worker.
func (s *story) hierarchy(lead, middle, worker scripted.Script, workerOptions ...loop.Option) {
	s.loop("lead", lead, managed, loop.WithDelegates("middle"))
	s.loop("middle", middle, managed, loop.WithDelegates("worker"))
	s.loop("worker", worker, workerOptions...)
}

func (s *story) with(options ...rig.Option) { s.options = options }

func (s *story) limit(depth, quota int) {
	s.with(rig.WithDelegationLimits(rig.DelegationLimits{Depth: depth, Quota: quota}))
}

func (s *story) rig() *rig.Definition {
	s.Helper()
	definition, err := rig.Define(append([]rig.Option{
		rig.WithLoops(s.loops...), rig.WithPrimers(s.loops[0].Name()), rig.WithSessionStore(s.store),
	}, s.options...)...)
	require.NoError(s, err)
	return definition
}

// adopt makes an opened session the story's.
func (s *story) adopt(opened *session.Session, err error) {
	s.Helper()
	require.NoError(s, err)
	s.session = opened
	s.Cleanup(func() { opened.Close(ended()) })
}

func (s *story) open(config session.Config) view.Session {
	s.Helper()
	s.adopt(s.rig().Start(s.Context(), config))
	return s.settle()
}

func (s *story) start(controls ...control.Control) view.Session {
	s.Helper()
	return s.open(session.Config{Input: "go", Controls: controls})
}

// run starts a session and lets time pass until it no longer runs.
func (s *story) run() view.Session {
	s.Helper()
	s.start()
	return s.wait()
}

func (s *story) wait() view.Session {
	s.Helper()
	status, err := s.session.Wait(s.Context())
	require.NoError(s, err)
	return status
}

// crash drops the session and its calls in flight, with no further commit.
func (s *story) crash() {
	s.store.down.Store(true)
	s.session.Close(ended())
	s.store.down.Store(false)
}

func (s *story) restore(controls ...control.Control) view.Session {
	s.Helper()
	s.adopt(s.rig().Restore(s.Context(), session.Config{ID: s.session.ID(), Controls: controls}))
	return s.settle()
}

func (s *story) restart(controls ...control.Control) view.Session {
	s.Helper()
	s.crash()
	return s.restore(controls...)
}

func (s *story) steer(controls ...control.Control) view.Session {
	s.Helper()
	require.NoError(s, s.session.Steer(s.Context(), controls...))
	return s.settle()
}

// settle returns the status once nothing more can happen without time passing.
func (s *story) settle() view.Session {
	s.Helper()
	if s.fakeClock {
		synctest.Wait()
	}
	status, err := s.session.Status()
	require.NoError(s, err)
	return status
}

// pass moves the fake clock.
func (s *story) pass(d time.Duration) view.Session {
	s.Helper()
	time.Sleep(d)
	return s.settle()
}

// agent returns the first agent of that name, which by default is its Loop's.
func (s *story) agent(name string) view.Agent {
	s.Helper()
	agents := s.settle().Agents
	i := slices.IndexFunc(agents, func(a view.Agent) bool { return a.Name == name })
	require.GreaterOrEqual(s, i, 0, "no agent is named %q", name)
	return agents[i]
}

func (s *story) controller(name string) tool.DelegateController {
	s.Helper()
	controller, err := s.session.Controller(s.agent(name).ID)
	require.NoError(s, err)
	return controller
}

// act performs an operation with an agent's authority.
func (s *story) act(name string, req tool.DelegateRequest) tool.DelegateResult {
	s.Helper()
	result, err := s.controller(name).Execute(s.Context(), req)
	require.NoError(s, err)
	return result
}

func (s *story) refusal(name string, req tool.DelegateRequest) *tool.DelegateError {
	s.Helper()
	_, err := s.controller(name).Execute(s.Context(), req)
	var refusal *tool.DelegateError
	require.ErrorAs(s, err, &refusal)
	return refusal
}

func starting(agent identity.AgentName) tool.DelegateRequest {
	return tool.DelegateRequest{Operation: tool.DelegateStart, Agent: agent, Message: "work"}
}

func sending(id identity.AgentID, message string) tool.DelegateRequest {
	return tool.DelegateRequest{Operation: tool.DelegateSend, DelegateID: id, Message: message}
}

func stopping(id identity.AgentID) tool.DelegateRequest {
	return tool.DelegateRequest{Operation: tool.DelegateInterrupt, DelegateID: id}
}

func closing(id identity.AgentID) tool.DelegateRequest {
	return tool.DelegateRequest{Operation: tool.DelegateInterrupt, DelegateID: id, Close: true}
}

func listing(id identity.AgentID) tool.DelegateRequest {
	return tool.DelegateRequest{Operation: tool.DelegateStatus, DelegateID: id}
}

func detached(req tool.DelegateRequest) tool.DelegateRequest {
	req.Background = true
	return req
}

func (s *story) calls(model string) int { return s.models[model].Calls() }

// last returns a model's latest request.
func (s *story) last(model string) scripted.Request {
	s.Helper()
	requests := s.models[model].Requests()
	require.NotEmpty(s, requests, "the model %q was never called", model)
	return requests[len(requests)-1]
}

// saw returns the messages of one role in a model's latest request.
func (s *story) saw(model string, role inference.Role) []inference.Message {
	s.Helper()
	return slices.DeleteFunc(slices.Clone(s.last(model).Messages), func(m inference.Message) bool { return m.Role != role })
}

func (s *story) inputs(model string) (texts []string) {
	s.Helper()
	for _, message := range s.saw(model, inference.RoleUser) {
		texts = append(texts, message.Text)
	}
	return texts
}

// outcome is a delegation tool's result as a model reads it.
type outcome struct {
	AgentID        identity.AgentID `json:"agent_id"`
	Name           string           `json:"name"`
	State          string           `json:"state"`
	DeliveryStatus string           `json:"delivery_status"`
	ResponseStatus string           `json:"response_status"`
	Response       string           `json:"response"`
	Truncated      bool             `json:"truncated"`
	Error          string           `json:"error"`
	Message        string           `json:"message"`
	Flagged        bool             `json:"-"`
}

// outcomes returns every tool result in a model's latest request.
func (s *story) outcomes(model string) (outcomes []outcome) {
	s.Helper()
	for _, message := range s.saw(model, inference.RoleTool) {
		o := outcome{Flagged: message.IsError}
		require.NoError(s, json.Unmarshal([]byte(message.Text), &o), message.Text)
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// handBacks returns those in a model's latest request.
func (s *story) handBacks(model string) (outcomes []outcome) {
	s.Helper()
	for _, input := range s.inputs(model) {
		var handBack struct {
			Result *outcome `json:"agent_result"`
		}
		if json.Unmarshal([]byte(input), &handBack) == nil && handBack.Result != nil {
			outcomes = append(outcomes, *handBack.Result)
		}
	}
	return outcomes
}

func (s *story) records() (records []event.Record) {
	s.Helper()
	for record, err := range session.Records(s.Context(), s.store, s.session.ID(), 0) {
		require.NoError(s, err)
		records = append(records, record)
	}
	return records
}

// events returns the journal's events of one type.
func events[E any](s *story) (found []E) {
	s.Helper()
	for _, record := range s.records() {
		if e, ok := record.Event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
