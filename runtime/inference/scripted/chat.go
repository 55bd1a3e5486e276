package scripted

import (
	"cmp"
	"encoding/json"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// chatRequest is a request to OpenAI's Chat Completions API. A message's Opaque
// travels as Gemini's thought signature, on its first tool call.
type chatRequest struct {
	Model               string
	Stream              bool
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
	Messages            []chatMessage
	Tools               []struct{ Function function }
}

type chatMessage struct {
	Role       inference.Role
	Content    text
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID           string
		Function     struct{ Name, Arguments string }
		ExtraContent struct {
			Google struct {
				ThoughtSignature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

type function struct {
	Name, Description string
	Parameters        json.RawMessage
}

func (f function) spec() inference.ToolSpec {
	return inference.ToolSpec{Name: f.Name, Description: f.Description, Schema: f.Parameters}
}

func (c *chatRequest) request() (inference.Request, error) {
	req := inference.Request{Model: inference.Model{
		Name: c.Model, MaxOutputTokens: cmp.Or(c.MaxCompletionTokens, c.MaxTokens), Effort: c.ReasoningEffort,
	}}
	if !c.Stream {
		return req, errNotStreaming
	}
	for _, t := range c.Tools {
		req.Tools = append(req.Tools, t.Function.spec())
	}
	for _, m := range c.Messages {
		if m.Role == "system" || m.Role == "developer" {
			req.System += string(m.Content)
			continue
		}
		msg := inference.Message{Role: m.Role, Text: string(m.Content), ToolCallID: m.ToolCallID}
		for _, sent := range m.ToolCalls {
			call := inference.ToolCall{ID: sent.ID, Name: sent.Function.Name, Arguments: sent.Function.Arguments}
			if err := checkArguments(call); err != nil {
				return req, err
			}
			msg.ToolCalls = append(msg.ToolCalls, call)
			msg.Opaque += sent.ExtraContent.Google.ThoughtSignature
		}
		req.Messages = append(req.Messages, msg)
	}
	return req, nil
}

func (c *chatRequest) answer(out *events, reply inference.Reply) {
	const chunk = `{"id":"chatcmpl-scripted","object":"chat.completion.chunk","choices":`
	msg, finish := reply.Message, "stop"
	out.data(chunk+`[{"index":0,"delta":{"role":"assistant","content":%s}}]}`, quote(msg.Text))
	for i, call := range msg.ToolCalls {
		finish = "tool_calls"
		extra := ""
		if i == 0 && msg.Opaque != "" {
			extra = `,"extra_content":{"google":{"thought_signature":` + string(quote(msg.Opaque)) + `}}`
		}
		out.data(chunk+`[{"index":0,"delta":{"tool_calls":[`+
			`{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}%s}]}}]}`,
			i, quote(call.ID), quote(call.Name), quote(call.Arguments), extra)
	}
	if reply.Truncated {
		finish = "length"
	}
	out.data(chunk+`[{"index":0,"delta":{},"finish_reason":%q}]}`, finish)
	out.data(chunk+`[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
		reply.Usage.InputTokens, reply.Usage.OutputTokens)
	out.data("[DONE]")
}
