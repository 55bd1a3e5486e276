package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// MaxTokensField is the name under which MaxOutputTokens is sent. No one name
// serves all: OpenAI's reasoning models refuse the old, and Ollama lacks the new.
type MaxTokensField string

// The two names.
const (
	MaxTokens           MaxTokensField = "max_tokens"
	MaxCompletionTokens MaxTokensField = "max_completion_tokens"
)

var (
	openAIHost     = regexp.MustCompile(`(?i)\.(openai\.com|azure\.(com|us|cn)|azure-api\.net)$`)
	reasoningModel = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
)

// ChatConfig configures a Chat.
type ChatConfig struct {
	// Endpoint's URL is the part before /chat/completions, and may have a query.
	Endpoint endpoint.Endpoint
	// MaxTokensField defaults to MaxCompletionTokens for OpenAI's and Azure's hosts
	// and for the names of OpenAI's reasoning models, and otherwise to MaxTokens.
	MaxTokensField MaxTokensField
}

// Chat is an inference.Client for the Chat Completions API.
type Chat struct {
	api            wire.API
	maxTokensField MaxTokensField
}

// NewChat returns a client. It does no I/O.
func NewChat(config ChatConfig) (*Chat, error) {
	api, err := connect(config.Endpoint, "chat/completions")
	if err != nil {
		return nil, err
	}
	field := config.MaxTokensField
	switch {
	case field == "" && openAIHost.MatchString(api.Base.Hostname()):
		field = MaxCompletionTokens
	case field != "" && field != MaxTokens && field != MaxCompletionTokens:
		return nil, fmt.Errorf("maxTokensField is %q; use %s or %s", field, MaxTokens, MaxCompletionTokens)
	}
	return &Chat{api: api, maxTokensField: field}, nil
}

// Complete makes one streamed call.
func (c *Chat) Complete(ctx context.Context, req inference.Request) (inference.Reply, error) {
	extra, err := extrabody.Parse(req.Model.ExtraBody)
	if err != nil {
		return inference.Reply{}, wire.Reject(err)
	}
	body := map[string]any{
		"model":          req.Model.Name,
		"messages":       chatMessages(req),
		"stream":         true,
		"stream_options": map[string]any{"include_usage": true},
	}
	if len(req.Tools) > 0 {
		body["tools"] = chatTools(req.Tools)
	}
	if req.Model.MaxOutputTokens > 0 {
		body[string(c.fieldFor(req.Model.Name))] = req.Model.MaxOutputTokens
	}
	if req.Model.Effort != "" {
		body["reasoning_effort"] = req.Model.Effort
	}
	return c.api.Call(ctx, body, extra, &chatStream{
		text:  wire.Text{OnText: req.OnText},
		limit: int64(req.Model.MaxOutputTokens),
	})
}

func (c *Chat) fieldFor(model string) MaxTokensField {
	switch {
	case c.maxTokensField != "":
		return c.maxTokensField
	case reasoningModel.MatchString(model):
		return MaxCompletionTokens
	}
	return MaxTokens
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

func chatTools(specs []inference.ToolSpec) []chatTool {
	tools := make([]chatTool, len(specs))
	for i, spec := range specs {
		tools[i] = chatTool{Type: "function", Function: functionOf(spec)}
	}
	return tools
}

type chatMessage struct {
	Role             inference.Role  `json:"role"`
	Content          *string         `json:"content,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

const chatAPI = "openai-chat"

// chatOpaque is what compatible servers add to a reply and want back. It is
// sent after a compaction too, since Gemini refuses a call without it.
type chatOpaque struct {
	Reasoning string          `json:"reasoning,omitempty"`
	Extra     json.RawMessage `json:"extra,omitempty"`
	// CallExtras holds Gemini's thought signatures, by the id of their call.
	CallExtras map[string]json.RawMessage `json:"callExtras,omitempty"`
}

func chatMessages(req inference.Request) []chatMessage {
	messages := make([]chatMessage, 0, len(req.Messages)+1)
	if !text.Blank(req.System) {
		messages = append(messages, chatMessage{Role: "system", Content: new(req.System)})
	}
	for _, msg := range req.Messages {
		messages = append(messages, chatMessageOf(msg))
	}
	return messages
}

func chatMessageOf(msg inference.Message) chatMessage {
	if msg.Role == inference.RoleTool {
		return chatMessage{Role: msg.Role, Content: new(msg.Text), ToolCallID: msg.ToolCallID}
	}
	opaque := wire.Unseal[chatOpaque](msg, chatAPI)
	out := chatMessage{Role: msg.Role, ReasoningContent: opaque.Reasoning, ExtraContent: opaque.Extra}
	if len(msg.ToolCalls) == 0 || !text.Blank(msg.Text) {
		out.Content = new(wire.NonBlank(msg.Text))
	}
	for _, call := range msg.ToolCalls {
		sent := chatCall{ID: call.ID, Type: "function", ExtraContent: opaque.CallExtras[call.ID]}
		sent.Function.Name, sent.Function.Arguments = call.Name, wire.Arguments(call.Arguments)
		out.ToolCalls = append(out.ToolCalls, sent)
	}
	return out
}
