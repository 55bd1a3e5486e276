package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
)

type chatChunk struct {
	Error json.RawMessage `json:"error"`
	// Choices keeps only the first, and costs no allocation.
	Choices [1]struct {
		Index int        `json:"index"`
		Delta *chatDelta `json:"delta"`
		// Message is the whole reply, from a server that does not stream.
		Message      *chatDelta `json:"message"`
		FinishReason string     `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     wire.Count `json:"prompt_tokens"`
		Completion wire.Count `json:"completion_tokens"`
		Total      wire.Count `json:"total_tokens"`
	} `json:"usage"`
}

type chatDelta struct {
	Content          string               `json:"content"`
	Refusal          string               `json:"refusal"`
	ReasoningContent string               `json:"reasoning_content"`
	ExtraContent     json.RawMessage      `json:"extra_content"`
	ToolCalls        wire.List[callDelta] `json:"tool_calls"`
}

// chatStream is the wire.Accumulator of Chat Completions.
type chatStream struct {
	limit int64

	text               wire.Text
	refusal, reasoning strings.Builder
	extra              json.RawMessage
	calls              callSet
	finish             string
	usage              inference.Usage
}

func (s *chatStream) Text() *wire.Text { return &s.text }

func (s *chatStream) Add(data []byte) (bool, error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	var chunk chatChunk
	if err := wire.Decode(data, &chunk); err != nil {
		return false, err
	}
	if present(chunk.Error) {
		return false, wire.Fault(data)
	}
	if u := chunk.Usage; u != nil {
		// Gemini counts its thinking only in the total.
		s.usage.InputTokens = max(s.usage.InputTokens, u.Prompt.Tokens())
		s.usage.OutputTokens = max(s.usage.OutputTokens, u.Completion.Tokens(), u.Total.Tokens()-s.usage.InputTokens)
	}
	if choice := chunk.Choices[0]; choice.Index == 0 {
		if choice.Delta != nil {
			s.addDelta(choice.Delta)
		} else if whole := choice.Message; whole != nil {
			for i := range whole.ToolCalls {
				whole.ToolCalls[i].Index = i
			}
			s.addDelta(whole)
		}
		s.finish = cmp.Or(choice.FinishReason, s.finish)
	}
	return false, wire.CheckParts(len(s.calls.all))
}

func (s *chatStream) addDelta(delta *chatDelta) {
	s.text.Add(delta.Content)
	s.refusal.WriteString(delta.Refusal)
	s.reasoning.WriteString(delta.ReasoningContent)
	if present(delta.ExtraContent) {
		s.extra = delta.ExtraContent
	}
	for _, call := range delta.ToolCalls {
		s.calls.add(call)
	}
}

func (s *chatStream) Reply() (inference.Reply, error) {
	// Gemini follows its reasons with a colon and a detail.
	switch reason, _, _ := strings.Cut(s.finish, ":"); {
	case reason == "":
		return inference.Reply{}, wire.ErrUnfinished
	case reason == "content_filter" || s.refusal.Len() > 0:
		return inference.Reply{}, wire.Refusal(s.refusal.String())
	case reason == "error" || reason == "abort" || reason == "function_call_filter":
		return inference.Reply{}, fmt.Errorf("the server gave up on the reply: %s", s.finish)
	}
	calls := s.calls.list()
	reply, err := wire.NewReply(s.text.String(), calls, s.truncated(calls), s.usage)
	if err != nil {
		return reply, err
	}
	err = s.seal(&reply.Message)
	return reply, err
}

// truncated also catches vLLM, which may label a cut-off call as finished.
func (s *chatStream) truncated(calls []inference.ToolCall) bool {
	if s.finish == "length" || s.finish == "model_length" {
		return true
	}
	spent := s.limit > 0 && s.usage.OutputTokens >= s.limit
	return spent && len(calls) > 0 && !json.Valid([]byte(calls[len(calls)-1].Arguments))
}

func (s *chatStream) seal(msg *inference.Message) error {
	opaque := chatOpaque{Extra: s.extra, CallExtras: map[string]json.RawMessage{}}
	for i, call := range msg.ToolCalls {
		// Servers want reasoning back only where it led to a call.
		opaque.Reasoning = s.reasoning.String()
		if extra := s.calls.all[i].extra; extra != nil {
			opaque.CallExtras[call.ID] = extra
		}
	}
	if opaque.Reasoning == "" && opaque.Extra == nil && len(opaque.CallExtras) == 0 {
		return nil
	}
	return wire.Seal(msg, chatAPI, opaque)
}
