// Package inference is what the runtime needs from a model provider. The
// packages below it implement Client.
package inference

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// Client makes model calls. It is safe for concurrent use.
type Client interface {
	// Complete makes exactly one attempt, since the runtime counts and journals
	// each. It must not change the request. Failures that the runtime can act on
	// are an *Error; any other error fails the turn.
	Complete(ctx context.Context, req Request) (Reply, error)
}

// Model selects a model and its parameters. Zero values are not sent.
type Model struct {
	Name            string `json:"name"`
	MaxOutputTokens int    `json:"maxOutputTokens,omitempty"`
	// Effort is the provider's word for how hard to reason, such as "low".
	Effort string `json:"effort,omitempty"`
	// ContextWindow is the model's window in tokens. It decides when history is
	// compacted.
	ContextWindow int `json:"contextWindow,omitempty"`
	// Timeout bounds one attempt. The runtime applies it; zero is ten minutes.
	Timeout time.Duration `json:"timeout,omitempty"`
	// ExtraBody is a JSON object whose fields are added to each request.
	ExtraBody json.RawMessage `json:"extraBody,omitempty"`
}

// Request is one model call.
type Request struct {
	Model    Model
	System   string
	Messages []Message
	Tools    []ToolSpec
	// OnText, if set, receives the reply's text piece by piece as it arrives.
	OnText func(string)
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is the JSON Schema of the arguments, always of type object.
	Schema json.RawMessage `json:"schema"`
}

// Reply is a model's complete answer to a Request.
type Reply struct {
	Message Message
	// Truncated reports that the model ran out of output tokens.
	Truncated bool
	Usage     Usage
}

// Usage counts tokens. InputTokens includes those read from or written to a
// prompt cache. The zero value means that the provider reported nothing.
type Usage struct {
	InputTokens  int64 `json:"inputTokens,omitempty"`
	OutputTokens int64 `json:"outputTokens,omitempty"`
}

// Total is the number that a token budget is charged.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }

// Binding is a model and the client that reaches it.
type Binding struct {
	Client Client `json:"-"`
	Model  Model  `json:"model"`
}

// Validate reports why a Binding cannot be called.
func (b Binding) Validate() error {
	m := b.Model
	switch {
	case b.Client == nil:
		return errors.New("the model has no client; give it one")
	case strings.TrimSpace(m.Name) == "":
		return errors.New("the model has no name; give it one")
	case m.MaxOutputTokens < 0 || m.ContextWindow < 0 || m.Timeout < 0:
		return errors.New("the model's maxOutputTokens, contextWindow and timeout cannot be negative; use 0 for the default")
	case len(m.ExtraBody) > 0 && json.Unmarshal(m.ExtraBody, &map[string]json.RawMessage{}) != nil:
		return errors.New("the model's extraBody must be a JSON object")
	}
	return nil
}
