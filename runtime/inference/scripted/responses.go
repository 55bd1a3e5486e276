package scripted

import (
	"fmt"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// responsesRequest is a request to OpenAI's Responses API. A message's Opaque
// travels as the encrypted content of a reasoning item.
type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	MaxOutputTokens     int `json:"max_output_tokens"`
	Reasoning           struct{ Effort string }
	Tools               []function
	Input               []responsesItem
}

type responsesItem struct {
	Type, Name, Arguments string
	Role                  inference.Role
	Content, Output       text
	CallID                string `json:"call_id"`
	EncryptedContent      string `json:"encrypted_content"`
}

func (r *responsesRequest) request() (inference.Request, error) {
	req := inference.Request{
		Model:  inference.Model{Name: r.Model, MaxOutputTokens: r.MaxOutputTokens, Effort: r.Reasoning.Effort},
		System: r.Instructions,
	}
	if !r.Stream {
		return req, errNotStreaming
	}
	for _, f := range r.Tools {
		req.Tools = append(req.Tools, f.spec())
	}
	for _, item := range r.Input {
		switch {
		case item.Role == inference.RoleUser:
			req.Messages = append(req.Messages, inference.Message{Role: item.Role, Text: string(item.Content)})
		case item.Type == "function_call_output":
			req.Messages = append(req.Messages,
				inference.Message{Role: inference.RoleTool, ToolCallID: item.CallID, Text: string(item.Output)})
		default:
			if err := item.addTo(openReply(&req)); err != nil {
				return req, err
			}
		}
	}
	return req, nil
}

// openReply returns the assistant message at the end of the history, adding one
// if need be.
func openReply(req *inference.Request) *inference.Message {
	if n := len(req.Messages); n == 0 || req.Messages[n-1].Role != inference.RoleAssistant {
		req.Messages = append(req.Messages, inference.Message{Role: inference.RoleAssistant})
	}
	return &req.Messages[len(req.Messages)-1]
}

func (item responsesItem) addTo(msg *inference.Message) error {
	switch item.Type {
	case "reasoning":
		msg.Opaque += item.EncryptedContent
	case "function_call":
		call := inference.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments}
		msg.ToolCalls = append(msg.ToolCalls, call)
		return checkArguments(call)
	default:
		msg.Text += string(item.Content)
	}
	return nil
}

func (r *responsesRequest) answer(out *events, reply inference.Reply) {
	msg := reply.Message
	var items []string
	done := func(format string, args ...any) {
		item := fmt.Sprintf(format, args...)
		out.typed("response.output_item.done", `"output_index":%d,"item":%s`, len(items), item)
		items = append(items, item)
	}
	out.typed("response.created", `"response":{"id":"resp_scripted","status":"in_progress"}`)
	if msg.Opaque != "" {
		done(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":%s}`, len(r.Input), quote(msg.Opaque))
	}
	if msg.Text != "" {
		out.typed("response.output_text.delta", `"output_index":%d,"delta":%s`, len(items), quote(msg.Text))
		done(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]}`,
			len(r.Input), quote(msg.Text))
	}
	for _, call := range msg.ToolCalls {
		done(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`,
			quote(call.ID), quote(call.Name), quote(call.Arguments))
	}
	status, details := "completed", "null"
	if reply.Truncated {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	out.typed("response."+status, `"response":{"id":"resp_scripted","status":%q,"incomplete_details":%s,`+
		`"output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		status, details, strings.Join(items, ","), reply.Usage.InputTokens, reply.Usage.OutputTokens)
}
