package state

import (
	"errors"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// BytesPerToken turns sizes into tokens where no provider has counted them.
const BytesPerToken = 4

// History is what an agent's model is shown.
type History struct {
	// Messages is only appended to or replaced whole, so calls in flight can share it.
	Messages []inference.Message
	// Bytes is the size of the messages, the prompt and the tools.
	Bytes int
	// CompactedAt is the sequence of the latest compaction, or zero.
	CompactedAt int64

	// opaqueBytes is what providers have added to the messages. It takes memory, but
	// is no guide to tokens.
	opaqueBytes int
	// The provider's latest count, and the size that it applied to.
	measuredTokens, measuredBytes int
}

// Tokens estimates the size of the next model call.
func (h *History) Tokens() int {
	return h.measuredTokens + (h.Bytes-h.measuredBytes)/BytesPerToken
}

// Last returns the latest message, or the zero one.
func (h *History) Last() inference.Message {
	if len(h.Messages) == 0 {
		return inference.Message{}
	}
	return h.Messages[len(h.Messages)-1]
}

// Size is the part of Bytes that a message accounts for.
func Size(m inference.Message) int {
	const framing = 16
	size := framing + len(m.Text)
	for _, call := range m.ToolCalls {
		size += framing + len(call.Name) + len(call.Arguments)
	}
	return size
}

func (h *History) add(m inference.Message) {
	h.Messages = append(h.Messages, m)
	h.Bytes += Size(m)
	h.opaqueBytes += len(m.Opaque)
}

func (h *History) memory() int64 { return int64(h.Bytes + h.opaqueBytes) }

// measure takes a provider's count, as far as it can be true: a token has at
// least one byte, apart from what the provider adds around a request.
func (h *History) measure(usage inference.Usage) {
	const providerOverhead = 8192
	h.measuredTokens = int(min(usage.Total(), int64(h.Bytes+providerOverhead)))
	h.measuredBytes = h.Bytes
}

func (s *Session) compact(a *Agent, e event.Compacted) error {
	h := &a.History
	if e.Messages < 1 || e.Messages >= len(h.Messages) || h.Messages[e.Messages].Role == inference.RoleTool {
		return errors.New("the cut lies outside the history, or between a call and its result")
	}
	old := h.Messages
	for _, m := range old {
		h.Bytes -= Size(m)
	}
	*h = History{Bytes: h.Bytes, CompactedAt: s.Sequence}
	h.add(hustle.SummaryMessage(e.Summary))
	for _, m := range old[e.Messages:] {
		m.Rebased = m.Role == inference.RoleAssistant
		h.add(m)
	}
	if a.Turn != nil {
		a.Turn.Overflowed = false
	}
	return nil
}
