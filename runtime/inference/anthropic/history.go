package anthropic

import (
	"encoding/json"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// messagesAPI marks an Opaque that holds a reply's content blocks.
const messagesAPI = "anthropic"

type message struct {
	Role inference.Role `json:"role"`
	// Content holds a *block, or a json.RawMessage that is replayed as it came.
	Content []any `json:"content"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      []block         `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl *cacheControl   `json:"cache_control,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// messagesOf merges neighbours, since roles must alternate. Results follow their
// calls at once, so they come first in their message, as the API demands.
func messagesOf(history []inference.Message, mark *cacheControl) []message {
	var messages []message
	for _, msg := range history {
		role := inference.RoleUser
		if msg.Role == inference.RoleAssistant {
			role = msg.Role
		}
		if len(messages) == 0 || messages[len(messages)-1].Role != role {
			messages = append(messages, message{Role: role})
		}
		last := &messages[len(messages)-1]
		last.Content = appendBlocks(last.Content, msg)
	}
	markForCache(messages, mark)
	return messages
}

// markForCache sets a breakpoint at the end, for the next call, and one where
// the previous call ended, since the API looks back only some twenty blocks.
func markForCache(messages []message, mark *cacheControl) {
	for _, msg := range messages[max(len(messages)-3, 0):] {
		if last, ok := msg.Content[len(msg.Content)-1].(*block); ok && msg.Role == inference.RoleUser {
			last.CacheControl = mark
		}
	}
}

func appendBlocks(blocks []any, msg inference.Message) []any {
	if msg.Role == inference.RoleTool {
		return append(blocks, resultBlock(msg))
	}
	if original := originalBlocks(msg); len(original) > 0 {
		for _, b := range original {
			blocks = append(blocks, b)
		}
		return blocks
	}
	if len(msg.ToolCalls) == 0 || !text.Blank(msg.Text) {
		blocks = append(blocks, &block{Type: "text", Text: wire.NonBlank(msg.Text)})
	}
	for _, call := range msg.ToolCalls {
		blocks = append(blocks, callBlock(call))
	}
	return blocks
}

// originalBlocks returns the content of a reply with thinking, unless the
// history that its signatures cover has been compacted.
func originalBlocks(msg inference.Message) []json.RawMessage {
	if msg.Rebased {
		return nil
	}
	return wire.Unseal[[]json.RawMessage](msg, messagesAPI)
}

func callBlock(call inference.ToolCall) *block {
	return &block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(wire.Arguments(call.Arguments))}
}

func resultBlock(msg inference.Message) *block {
	result := &block{Type: "tool_result", ToolUseID: msg.ToolCallID, IsError: msg.IsError}
	if msg.IsError || !text.Blank(msg.Text) {
		result.Content = []block{{Type: "text", Text: wire.NonBlank(msg.Text)}}
	}
	return result
}
