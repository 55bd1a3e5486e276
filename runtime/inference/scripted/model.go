// Package scripted is a model whose replies come from a Go function, for tests,
// benchmarks and demos. A Model is an inference.Client in process, and an
// http.Handler that speaks the streaming APIs of OpenAI and Anthropic.
package scripted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// Script decides the reply to one request. It is called concurrently. A script
// that looks only at its request gives the same replies after a restart.
type Script func(ctx context.Context, req Request) (inference.Reply, error)

// Model plays a Script. It is safe for concurrent use.
type Model struct {
	script Script
	key    func() string
	record bool
	calls  atomic.Int64

	mu       sync.Mutex
	requests []Request
}

// Option configures a Model.
type Option func(*Model)

// WithRecording keeps every request for Model.Requests.
func WithRecording() Option { return func(m *Model) { m.record = true } }

// WithKey makes the HTTP server demand this API key.
func WithKey(key string) Option { return WithKeyFunc(func() string { return key }) }

// WithKeyFunc is WithKey for a key that changes.
func WithKeyFunc(key func() string) Option { return func(m *Model) { m.key = key } }

// New returns a Model that plays script.
func New(script Script, opts ...Option) *Model {
	m := &Model{script: script}
	for _, opt := range opts {
		opt(m)
	}
	return m
}

// Complete runs the script. Like a real provider, it rejects a history with an
// unanswered tool call or a stray result. It fills in what the script left out:
// the role, the ids of tool calls, and usage at four bytes to a token.
func (m *Model) Complete(ctx context.Context, req inference.Request) (inference.Reply, error) {
	m.note(req)
	if err := ctx.Err(); err != nil {
		return inference.Reply{}, err
	}
	if err := checkHistory(req.Messages); err != nil {
		return inference.Reply{}, &inference.Error{Kind: inference.Rejected, Err: err}
	}
	reply, err := m.script(ctx, Request{req})
	if err != nil {
		return inference.Reply{}, err
	}
	reply = fillIn(reply, req)
	if req.OnText != nil && reply.Message.Text != "" {
		req.OnText(reply.Message.Text)
	}
	return reply, nil
}

// Calls returns how many requests have arrived, failed ones included. An HTTP
// request that is malformed or lacks the key does not count.
func (m *Model) Calls() int { return int(m.calls.Load()) }

// Requests returns the requests in order of arrival. It panics unless the Model
// was made WithRecording, since an empty list would let a test pass in vain.
func (m *Model) Requests() []Request {
	if !m.record {
		panic("scripted: Requests needs a Model made with scripted.WithRecording()")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) note(req inference.Request) {
	m.calls.Add(1)
	if !m.record {
		return
	}
	req.Messages, req.OnText = slices.Clone(req.Messages), nil
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, Request{req})
}

// checkHistory demands that each tool call is answered at once and in order.
func checkHistory(messages []inference.Message) error {
	if len(messages) == 0 {
		return errors.New("the history is empty")
	}
	var open []inference.ToolCall
	for i, msg := range messages {
		switch {
		case len(open) > 0 && msg.Role == inference.RoleTool && msg.ToolCallID == open[0].ID:
			open = open[1:]
		case len(open) > 0:
			return fmt.Errorf("message %d must be the result of tool call %q", i, open[0].ID)
		case msg.Role == inference.RoleTool:
			return fmt.Errorf("message %d answers tool call %q, which is not open", i, msg.ToolCallID)
		default:
			open = msg.ToolCalls
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("tool call %q has no result", open[0].ID)
	}
	return nil
}

func fillIn(reply inference.Reply, req inference.Request) inference.Reply {
	msg := &reply.Message
	msg.Role = inference.RoleAssistant
	msg.ToolCalls = slices.Clone(msg.ToolCalls)
	for i := range msg.ToolCalls {
		if msg.ToolCalls[i].ID == "" {
			msg.ToolCalls[i].ID = fmt.Sprintf("call_%d_%d", len(req.Messages), i)
		}
	}
	if reply.Usage == (inference.Usage{}) {
		reply.Usage = inference.Usage{InputTokens: tokens(req.System, req.Messages...), OutputTokens: tokens("", *msg)}
	}
	return reply
}

func tokens(system string, messages ...inference.Message) int64 {
	size := len(system)
	for _, msg := range messages {
		size += len(msg.Text)
		for _, call := range msg.ToolCalls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return int64(size/4 + 1)
}
