package openai

import (
	"context"
	"encoding/json"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// ResponsesConfig configures a Responses.
type ResponsesConfig struct {
	// Endpoint's URL is the part before /responses, and may have a query.
	Endpoint endpoint.Endpoint
}

// Responses is an inference.Client for the Responses API. It asks the provider
// to store nothing, and sends the whole history, encrypted reasoning included.
type Responses struct{ api wire.API }

// NewResponses returns a client. It does no I/O.
func NewResponses(config ResponsesConfig) (*Responses, error) {
	api, err := connect(config.Endpoint, "responses")
	if err != nil {
		return nil, err
	}
	return &Responses{api: api}, nil
}

// Complete makes one streamed call.
func (r *Responses) Complete(ctx context.Context, req inference.Request) (inference.Reply, error) {
	extra, err := extrabody.Parse(req.Model.ExtraBody)
	if err != nil {
		return inference.Reply{}, wire.Reject(err)
	}
	body := map[string]any{"model": req.Model.Name, "input": inputItems(req.Messages), "stream": true, "store": false}
	if !text.Blank(req.System) {
		body["instructions"] = req.System
	}
	if len(req.Tools) > 0 {
		body["tools"] = responsesTools(req.Tools)
	}
	if req.Model.MaxOutputTokens > 0 {
		body["max_output_tokens"] = req.Model.MaxOutputTokens
	}
	if req.Model.Effort != "" {
		body["reasoning"] = map[string]any{"effort": req.Model.Effort}
	}
	// OpenAI sends encrypted reasoning unasked. Other servers must be asked, but
	// may refuse that for a model that does not reason.
	if req.Model.Effort != "" || reasoningModel.MatchString(req.Model.Name) {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	return r.api.Call(ctx, body, extra, &responsesStream{text: wire.Text{OnText: req.OnText}})
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is sent as false, or the API would make optional arguments required.
	Strict bool `json:"strict"`
}

func responsesTools(specs []inference.ToolSpec) []responsesTool {
	tools := make([]responsesTool, len(specs))
	for i, spec := range specs {
		tools[i] = responsesTool{Type: "function", function: functionOf(spec)}
	}
	return tools
}

// responsesAPI marks an Opaque that holds a reply's output items.
const responsesAPI = "openai-responses"

type inputItem struct {
	Type      string         `json:"type"`
	ID        string         `json:"id,omitempty"`
	Role      inference.Role `json:"role,omitempty"`
	Content   string         `json:"content,omitempty"`
	CallID    string         `json:"call_id,omitempty"`
	Name      string         `json:"name,omitempty"`
	Arguments string         `json:"arguments,omitempty"`
	Output    *string        `json:"output,omitempty"`
}

func callItem(id string, call inference.ToolCall) inputItem {
	return inputItem{
		Type: "function_call", ID: id, CallID: call.ID, Name: call.Name, Arguments: wire.Arguments(call.Arguments),
	}
}

func inputItems(messages []inference.Message) []any {
	items := make([]any, 0, len(messages))
	for _, msg := range messages {
		items = appendItems(items, msg)
	}
	return items
}

func appendItems(items []any, msg inference.Message) []any {
	if msg.Role == inference.RoleTool {
		return append(items, inputItem{Type: "function_call_output", CallID: msg.ToolCallID, Output: new(msg.Text)})
	}
	if original := wire.Unseal[[]json.RawMessage](msg, responsesAPI); len(original) > 0 {
		for _, item := range original {
			items = append(items, item)
		}
		return items
	}
	if len(msg.ToolCalls) == 0 || !text.Blank(msg.Text) {
		items = append(items, inputItem{Type: "message", Role: msg.Role, Content: wire.NonBlank(msg.Text)})
	}
	for _, call := range msg.ToolCalls {
		items = append(items, callItem("", call))
	}
	return items
}
