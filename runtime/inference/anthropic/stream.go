package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

type event struct {
	Type         string          `json:"type"`
	Index        int             `json:"index"`
	ContentBlock json.RawMessage `json:"content_block"`
	Message      struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	Usage usage `json:"usage"`
	Delta delta `json:"delta"`
}

type delta struct {
	Text        string `json:"text"`
	Thinking    string `json:"thinking"`
	Signature   string `json:"signature"`
	PartialJSON string `json:"partial_json"`
	StopReason  string `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// usage holds running totals, of which an event may repeat any.
type usage struct {
	Input      wire.Count `json:"input_tokens"`
	CacheWrite wire.Count `json:"cache_creation_input_tokens"`
	CacheRead  wire.Count `json:"cache_read_input_tokens"`
	Output     wire.Count `json:"output_tokens"`
}

func (u *usage) raise(to usage) {
	*u = usage{max(u.Input, to.Input), max(u.CacheWrite, to.CacheWrite), max(u.CacheRead, to.CacheRead), max(u.Output, to.Output)}
}

// partialBlock is a content block as it started, and what has been added since.
type partialBlock struct {
	raw   json.RawMessage
	start struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	// body is the text, the thinking or the arguments.
	body, signature strings.Builder
}

// stream is the wire.Accumulator of the Messages API.
type stream struct {
	text   wire.Text
	blocks []*partialBlock
	stop   delta
	usage  usage
}

func (s *stream) Text() *wire.Text { return &s.text }

func (s *stream) Add(data []byte) (bool, error) {
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "error":
		return false, wire.Fault(data)
	case "message":
		s.usage.raise(e.Usage)
		return true, s.addWhole(data)
	case "message_start":
		s.usage.raise(e.Message.Usage)
	case "content_block_start":
		return false, s.startBlock(e.ContentBlock)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(s.blocks) {
			return false, fmt.Errorf("the stream adds to content block %d, which it has not started", e.Index)
		}
		s.extend(s.blocks[e.Index], e.Delta)
	case "message_delta":
		s.usage.raise(e.Usage)
		s.stop = cmp.Or(e.Delta, s.stop)
	}
	return e.Type == "message_stop", nil
}

// addWhole takes the answer of a server that does not stream.
func (s *stream) addWhole(data []byte) error {
	var whole struct {
		delta
		Content wire.List[json.RawMessage] `json:"content"`
	}
	if err := wire.Decode(data, &whole); err != nil {
		return err
	}
	s.stop = whole.delta
	for _, raw := range whole.Content {
		if err := s.startBlock(raw); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) startBlock(raw json.RawMessage) error {
	b := &partialBlock{raw: raw}
	if err := wire.Decode(raw, &b.start); err != nil {
		return err
	}
	s.blocks = append(s.blocks, b)
	s.extend(b, delta{Text: b.start.Text, Thinking: b.start.Thinking, Signature: b.start.Signature})
	return wire.CheckParts(len(s.blocks))
}

func (s *stream) extend(b *partialBlock, d delta) {
	s.text.Add(d.Text)
	b.body.WriteString(cmp.Or(d.Text, d.Thinking, d.PartialJSON))
	b.signature.WriteString(d.Signature)
}

func (s *stream) Reply() (inference.Reply, error) {
	switch s.stop.StopReason {
	case "":
		return inference.Reply{}, wire.ErrUnfinished
	case "refusal":
		return inference.Reply{}, wire.Refusal(s.stop.StopDetails.Explanation)
	case "model_context_window_exceeded":
		return inference.Reply{}, &inference.Error{
			Kind: inference.ContextOverflow, Err: errors.New("the reply ran past the model's context window"),
		}
	}
	var calls []inference.ToolCall
	for _, b := range s.blocks {
		if b.start.Type == "tool_use" {
			arguments := cmp.Or(b.body.String(), string(b.start.Input))
			calls = append(calls, inference.ToolCall{ID: b.start.ID, Name: b.start.Name, Arguments: arguments})
		}
	}
	reply, err := wire.NewReply(s.text.String(), calls, s.stop.StopReason == "max_tokens", inference.Usage{
		InputTokens:  s.usage.Input.Tokens() + s.usage.CacheWrite.Tokens() + s.usage.CacheRead.Tokens(),
		OutputTokens: s.usage.Output.Tokens(),
	})
	if err != nil || reply.Truncated {
		return reply, err
	}
	err = s.seal(&reply.Message)
	return reply, err
}

// seal keeps the blocks in their order, if they hold more than text and calls.
// Thinking that led to neither is not kept, since a message may not end in it.
func (s *stream) seal(msg *inference.Message) error {
	isOpaque := func(b *partialBlock) bool { return b.start.Type != "text" && b.start.Type != "tool_use" }
	if !slices.ContainsFunc(s.blocks, isOpaque) || len(msg.ToolCalls) == 0 && text.Blank(msg.Text) {
		return nil
	}
	var content []any
	calls := msg.ToolCalls
	for _, b := range s.blocks {
		switch body := b.body.String(); {
		case b.start.Type == "tool_use":
			content, calls = append(content, callBlock(calls[0])), calls[1:]
		case b.start.Type == "thinking":
			content = append(content, map[string]string{"type": "thinking", "thinking": body, "signature": b.signature.String()})
		case isOpaque(b):
			content = append(content, b.raw)
		case !text.Blank(body):
			content = append(content, block{Type: "text", Text: body})
		}
	}
	return wire.Seal(msg, messagesAPI, content)
}
