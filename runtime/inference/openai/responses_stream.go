package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
)

type responsesEvent struct {
	Type     string          `json:"type"`
	Error    json.RawMessage `json:"error"`
	Delta    string          `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Response *response       `json:"response"`
	// Object and Status are those of a whole response, from a server that does not stream.
	Object string `json:"object"`
	Status string `json:"status"`
}

type response struct {
	Error             json.RawMessage            `json:"error"`
	Output            wire.List[json.RawMessage] `json:"output"`
	IncompleteDetails struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input  wire.Count `json:"input_tokens"`
		Output wire.Count `json:"output_tokens"`
	} `json:"usage"`
}

type outputItem struct {
	Type             string    `json:"type"`
	ID               string    `json:"id"`
	CallID           string    `json:"call_id"`
	Name             string    `json:"name"`
	Arguments        arguments `json:"arguments"`
	Phase            string    `json:"phase"`
	EncryptedContent string    `json:"encrypted_content"`
	Content          content   `json:"content"`
}

// content is the parts of a message, joined.
type content struct{ text, refusal string }

func (c *content) UnmarshalJSON(data []byte) error {
	var parts wire.List[struct{ Text, Refusal string }]
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text, refusal strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		refusal.WriteString(part.Refusal)
	}
	*c = content{text.String(), refusal.String()}
	return nil
}

// responsesStream is the wire.Accumulator of the Responses API. The reply is
// made of the finished items; the deltas serve only OnText.
type responsesStream struct {
	text       wire.Text
	items      []json.RawMessage
	final      *response
	incomplete bool
}

func (s *responsesStream) Text() *wire.Text { return &s.text }

func (s *responsesStream) Add(data []byte) (bool, error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	var event responsesEvent
	if err := wire.Decode(data, &event); err != nil {
		return false, err
	}
	if event.Object == "response" {
		event.Type = "response." + cmp.Or(event.Status, "completed")
		if err := wire.Decode(data, &event.Response); err != nil {
			return false, err
		}
	}
	switch {
	case event.Type == "error" || present(event.Error):
		return false, wire.Fault(data)
	case event.Type == "response.output_text.delta":
		s.text.Add(event.Delta)
	case event.Type == "response.output_item.done":
		s.items = append(s.items, event.Item)
	case event.Response == nil:
	case event.Type == "response.failed":
		return false, wire.Fault(event.Response.Error)
	case event.Type == "response.completed" || event.Type == "response.incomplete":
		s.final, s.incomplete = event.Response, event.Type == "response.incomplete"
		if len(s.final.Output) > len(s.items) {
			s.items = s.final.Output
		}
	}
	return s.final != nil, wire.CheckParts(len(s.items))
}

func (s *responsesStream) Reply() (inference.Reply, error) {
	if s.final == nil {
		return inference.Reply{}, wire.ErrUnfinished
	}
	items := make([]outputItem, len(s.items))
	for i, raw := range s.items {
		if err := wire.Decode(raw, &items[i]); err != nil {
			return inference.Reply{}, err
		}
	}
	text, refusal, calls := contentOf(items)
	reason := s.final.IncompleteDetails.Reason
	switch {
	case refusal != "" || reason == "content_filter":
		return inference.Reply{}, wire.Refusal(refusal)
	case reason != "" && reason != "max_output_tokens":
		return inference.Reply{}, fmt.Errorf("the server gave up on the reply: %s", reason)
	}
	usage := inference.Usage{InputTokens: s.final.Usage.Input.Tokens(), OutputTokens: s.final.Usage.Output.Tokens()}
	reply, err := wire.NewReply(cmp.Or(text, s.text.String()), calls, s.incomplete || reason != "", usage)
	if err != nil || reply.Truncated || !replayable(items) {
		return reply, err
	}
	err = s.seal(&reply.Message, items)
	return reply, err
}

func contentOf(items []outputItem) (text, refusal string, calls []inference.ToolCall) {
	var texts, refusals strings.Builder
	for _, item := range items {
		switch item.Type {
		case "function_call":
			calls = append(calls, inference.ToolCall{ID: item.CallID, Name: item.Name, Arguments: string(item.Arguments)})
		case "message":
			texts.WriteString(item.Content.text)
			refusals.WriteString(item.Content.refusal)
		}
	}
	return texts.String(), refusals.String(), calls
}

// replayable reports whether the items hold more than text and calls, and would
// be taken back. Reasoning that is not encrypted was not stored either, and
// reasoning must lead to another item.
func replayable(items []outputItem) bool {
	worthIt := false
	for i, item := range items {
		if item.Type == "reasoning" && (item.EncryptedContent == "" || i == len(items)-1) {
			return false
		}
		worthIt = worthIt || item.Type == "reasoning" || item.Phase != ""
	}
	return worthIt
}

// seal keeps the items as they came, but for the calls, which may have been mended.
func (s *responsesStream) seal(msg *inference.Message, items []outputItem) error {
	kept, calls := make([]any, len(items)), msg.ToolCalls
	for i, item := range items {
		kept[i] = s.items[i]
		if item.Type == "function_call" {
			kept[i], calls = callItem(item.ID, calls[0]), calls[1:]
		}
	}
	return wire.Seal(msg, responsesAPI, kept)
}
