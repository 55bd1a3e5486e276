package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// messagesRequest is a request to Anthropic's Messages API. A message's Opaque
// travels as the signature of a thinking block.
type messagesRequest struct {
	Model        string
	Stream       bool
	MaxTokens    int                     `json:"max_tokens"`
	OutputConfig struct{ Effort string } `json:"output_config"`
	System       text
	Tools        []struct {
		Name, Description string
		InputSchema       json.RawMessage `json:"input_schema"`
	}
	Messages []struct {
		Role    inference.Role
		Content blocks
	}
}

type block struct {
	Type, Text, ID, Name, Signature string
	Input                           json.RawMessage
	Content                         text
	ToolUseID                       string `json:"tool_use_id"`
	IsError                         bool   `json:"is_error"`
}

// blocks is content that may come as a string or as a list of blocks.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (m *messagesRequest) request() (inference.Request, error) {
	req := inference.Request{
		Model:  inference.Model{Name: m.Model, MaxOutputTokens: m.MaxTokens, Effort: m.OutputConfig.Effort},
		System: string(m.System),
	}
	if !m.Stream {
		return req, errNotStreaming
	}
	if m.MaxTokens <= 0 {
		return req, errors.New("max_tokens is required")
	}
	for _, t := range m.Tools {
		req.Tools = append(req.Tools, inference.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
	}
	for i, msg := range m.Messages {
		if len(msg.Content) == 0 || i > 0 && msg.Role == m.Messages[i-1].Role {
			return req, fmt.Errorf("message %d must have content, and another role than the one before it", i)
		}
		for _, b := range msg.Content {
			if err := b.addTo(&req, msg.Role); err != nil {
				return req, fmt.Errorf("message %d: %w", i, err)
			}
		}
	}
	return req, nil
}

func (b block) addTo(req *inference.Request, role inference.Role) error {
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) == "":
		return errors.New("text blocks must not be blank")
	case b.Type == "tool_result" && b.IsError && b.Content == "":
		return errors.New("a failed tool_result must have content")
	case b.Type == "tool_result":
		req.Messages = append(req.Messages, inference.Message{
			Role: inference.RoleTool, ToolCallID: b.ToolUseID, Text: string(b.Content), IsError: b.IsError,
		})
	case role == inference.RoleUser:
		req.Messages = append(req.Messages, inference.Message{Role: role, Text: b.Text})
	case b.Type == "tool_use":
		if len(b.Input) == 0 || b.Input[0] != '{' {
			return errors.New("the input of a tool_use must be an object")
		}
		msg := openReply(req)
		msg.ToolCalls = append(msg.ToolCalls, inference.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
	default:
		msg := openReply(req)
		msg.Text += b.Text
		msg.Opaque += b.Signature
	}
	return nil
}

func (m *messagesRequest) answer(out *events, reply inference.Reply) {
	msg, stop, index := reply.Message, "end_turn", 0
	add := func(start, deltaType, field, value string) {
		out.typed("content_block_start", `"index":%d,"content_block":%s`, index, start)
		out.typed("content_block_delta", `"index":%d,"delta":{"type":%q,%q:%s}`, index, deltaType, field, quote(value))
		out.typed("content_block_stop", `"index":%d`, index)
		index++
	}
	out.typed("message_start", `"message":{"id":"msg_scripted","type":"message","role":"assistant","content":[],`+
		`"usage":{"input_tokens":%d,"output_tokens":0}}`, reply.Usage.InputTokens)
	if msg.Opaque != "" {
		add(`{"type":"thinking","thinking":""}`, "signature_delta", "signature", msg.Opaque)
	}
	if msg.Text != "" {
		add(`{"type":"text","text":""}`, "text_delta", "text", msg.Text)
	}
	for _, call := range msg.ToolCalls {
		stop = "tool_use"
		add(fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(call.ID), quote(call.Name)),
			"input_json_delta", "partial_json", call.Arguments)
	}
	if reply.Truncated {
		stop = "max_tokens"
	}
	out.typed("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, reply.Usage.OutputTokens)
	out.typed("message_stop", "")
}
