// Package a2atest runs an A2A agent on loopback, built on the official SDK.
package a2atest

import (
	"context"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// Script does the work for one message, after its task has been announced. Its
// context ends when the task is cancelled or the test is over.
type Script func(ctx context.Context, msg Message) Reply

// Message is a message as the agent received it.
type Message struct {
	ID, Text, ContextID, TaskID string
}

// Reply ends the work on a message.
type Reply struct {
	// Chunks are appended to one artifact.
	Chunks []string
	// State is completed by default.
	State sdk.TaskState
	// Status is the text of the final status message.
	Status string
}

// Options choose how the agent is served. The default is A2A 1.0 by JSON-RPC,
// with streaming.
type Options struct {
	Legacy, REST, NoStreaming bool
}

// Server is a running agent.
type Server struct {
	// URL is the agent's base URL.
	URL string

	test   context.Context
	script Script
	opts   Options
	http   *httptest.Server

	mu        sync.Mutex
	handler   http.Handler
	messages  []Message
	cancelled []string
}

// Start runs an agent until the test ends.
func Start(t testing.TB, script Script, opts Options) *Server {
	s := &Server{test: t.Context(), script: script, opts: opts}
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := s.handler
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	s.URL = s.http.URL
	s.Forget()
	t.Cleanup(s.http.Close)
	return s
}

// Messages returns the messages that have reached the Script, in order.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Cancelled returns the ids of the tasks that clients have cancelled.
func (s *Server) Cancelled() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.cancelled)
}

// Disconnect cuts every open connection. Tasks go on.
func (s *Server) Disconnect() { s.http.CloseClientConnections() }

// Forget drops all tasks, as a restart without storage would.
func (s *Server) Forget() {
	requests := a2asrv.NewHandler(executor{s}, a2asrv.WithLogger(slog.New(slog.DiscardHandler)))
	iface := sdk.NewAgentInterface(s.URL, sdk.TransportProtocolJSONRPC)
	jsonRPC, rest := a2asrv.NewJSONRPCHandler, a2asrv.NewRESTHandler
	if s.opts.Legacy {
		iface.ProtocolVersion, jsonRPC, rest = a2av0.Version, a2av0.NewJSONRPCHandler, a2av0.NewRESTHandler
	}
	serve := jsonRPC
	if s.opts.REST {
		iface.ProtocolBinding, serve = sdk.TransportProtocolHTTPJSON, rest
	}
	mux := http.NewServeMux()
	mux.Handle("/", serve(requests))
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&sdk.AgentCard{
		Name:                "a2atest",
		SupportedInterfaces: []*sdk.AgentInterface{iface},
		Capabilities:        sdk.AgentCapabilities{Streaming: !s.opts.NoStreaming},
	}))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = mux
}

type executor struct{ *Server }

func (e executor) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(e.test, cancel)()

		msg := Message{ID: task.Message.ID, Text: task.Message.Parts[0].Text(), ContextID: task.ContextID, TaskID: string(task.TaskID)}
		e.mu.Lock()
		e.messages = append(e.messages, msg)
		e.mu.Unlock()

		if task.StoredTask == nil && !yield(sdk.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		if !yield(sdk.NewStatusUpdateEvent(task, sdk.TaskStateWorking, nil), nil) {
			return
		}
		for _, event := range e.script(ctx, msg).events(task) {
			if !yield(event, nil) {
				return
			}
		}
	}
}

func (e executor) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		e.mu.Lock()
		e.cancelled = append(e.cancelled, string(task.TaskID))
		e.mu.Unlock()
		yield(sdk.NewStatusUpdateEvent(task, sdk.TaskStateCanceled, nil), nil)
	}
}

func (r Reply) events(task sdk.TaskInfoProvider) []sdk.Event {
	var events []sdk.Event
	artifact := sdk.NewArtifactID()
	for i, chunk := range r.Chunks {
		event := sdk.NewArtifactUpdateEvent(task, artifact, sdk.NewTextPart(chunk))
		event.Append = i > 0
		events = append(events, event)
	}
	var status *sdk.Message
	if r.Status != "" {
		status = sdk.NewMessageForTask(sdk.MessageRoleAgent, task, sdk.NewTextPart(r.Status))
	}
	if r.State == sdk.TaskStateUnspecified {
		r.State = sdk.TaskStateCompleted
	}
	return append(events, sdk.NewStatusUpdateEvent(task, r.State, status))
}
