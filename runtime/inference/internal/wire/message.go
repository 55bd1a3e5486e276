package wire

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// NonBlank returns s, or a stand-in for the blank text that providers refuse.
func NonBlank(s string) string {
	if text.Blank(s) {
		return "(empty)"
	}
	return s
}

// Arguments returns a call's arguments as the JSON object that providers demand
// in a history. Anything else is wrapped, so the model still sees its mistake.
func Arguments(sent string) string {
	trimmed := strings.TrimSpace(sent)
	switch {
	case trimmed == "":
		return "{}"
	case trimmed[0] == '{' && json.Valid([]byte(sent)):
		return sent
	}
	wrapped, _ := text.JSON(map[string]string{"invalid_arguments": sent}) // Strings always encode.
	return string(wrapped)
}

// Schema returns a tool's schema with the type and properties that strict
// providers demand even of a tool with no arguments.
func Schema(schema json.RawMessage) json.RawMessage {
	if bytes.Contains(schema, []byte(`"properties"`)) {
		return schema
	}
	fields := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
	if len(schema) > 0 && json.Unmarshal(schema, &fields) != nil {
		return schema
	}
	filled, _ := text.JSON(fields) // It has just been decoded.
	return filled
}

// Count is a number of tokens as a server reported it, which may be any number.
type Count float64

// Tokens returns the count within bounds in which sums cannot overflow.
func (c Count) Tokens() int64 { return int64(min(max(c, 0), 1<<40)) }

// Text gathers a reply's text, and passes it on as it comes, without secrets.
type Text struct {
	OnText   func(string)
	all      strings.Builder
	redactor *endpoint.Redactor
}

// Add appends a piece.
func (t *Text) Add(piece string) {
	t.all.WriteString(piece)
	if t.OnText != nil && piece != "" {
		t.show(t.redactor.Next(piece))
	}
}

func (t *Text) show(piece string) {
	if piece != "" {
		t.OnText(piece)
	}
}

func (t *Text) String() string { return t.all.String() }

// NewReply makes a reply of what a stream held. Each call gets an id of its own,
// and "{}" for no arguments. A truncated reply keeps no call, so none can run.
func NewReply(said string, calls []inference.ToolCall, truncated bool, usage inference.Usage) (inference.Reply, error) {
	if truncated {
		calls = nil
	}
	seen := make(map[string]bool, len(calls))
	for i := range calls {
		call := &calls[i]
		if call.Name == "" {
			return inference.Reply{}, errors.New("the reply has a tool call without a name")
		}
		if call.ID == "" || seen[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		seen[call.ID] = true
		if text.Blank(call.Arguments) {
			call.Arguments = "{}"
		}
	}
	return inference.Reply{
		Message:   inference.Message{Role: inference.RoleAssistant, Text: said, ToolCalls: calls},
		Truncated: truncated,
		Usage:     usage,
	}, nil
}

// sealed is the Opaque of an assistant message.
type sealed[T any] struct {
	API     string   `json:"api"`
	Calls   []string `json:"calls,omitempty"`
	Content T        `json:"content"`
}

// Seal stores in msg what the named API needs to be sent again with it.
func Seal[T any](msg *inference.Message, api string, content T) error {
	s := sealed[T]{API: api, Content: content}
	for _, call := range msg.ToolCalls {
		s.Calls = append(s.Calls, call.ID)
	}
	opaque, err := text.JSON(s)
	msg.Opaque = string(opaque)
	return err
}

// Unseal returns what Seal stored. It returns nothing if that was for another
// API, or if the message's calls have changed and would contradict it.
func Unseal[T any](msg inference.Message, api string) (content T) {
	if msg.Opaque == "" {
		return content
	}
	var s sealed[T]
	if json.Unmarshal([]byte(msg.Opaque), &s) != nil || s.API != api ||
		!slices.EqualFunc(s.Calls, msg.ToolCalls, func(id string, call inference.ToolCall) bool { return id == call.ID }) {
		return content
	}
	return s.Content
}
