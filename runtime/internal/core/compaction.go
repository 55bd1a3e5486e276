package core

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// windowOf returns a model's context window in tokens. An assumed one only ever
// starts a compaction: it never fails a turn.
func windowOf(model inference.Model) int {
	const assumed, largest = 128_000, 1 << 28
	return min(cmp.Or(model.ContextWindow, assumed), largest)
}

// makeRoom compacts a history as its window fills, and reports whether the next
// model call can go ahead now.
func (b *Batch) makeRoom(a *state.Agent, model inference.Model) bool {
	window, used := windowOf(model), a.History.Tokens()
	room := window - min(max(window/10, model.MaxOutputTokens), window/2)
	if !a.Turn.Overflowed && used < room {
		if a.Compaction == nil && used >= room/4*3 {
			b.queueCompaction(a, hustle.Background, window)
		}
		return a.Compaction == nil || a.Compaction.Lane == hustle.Background
	}

	if h := a.Compaction; h != nil && (h.Lane == hustle.Blocking || slices.Contains(b.running(h.Lane), h)) {
		return false
	}
	b.dropHustle(a.Compaction) // It still waits in the background lane, which is too slow now.
	if !a.Turn.Squeezed && b.queueCompaction(a, hustle.Blocking, window) {
		return false
	}
	if a.Turn.Overflowed || model.ContextWindow > 0 && a.History.Bytes/state.BytesPerToken > window {
		b.failTurn(a, event.ReasonContextOverflow, fmt.Sprintf(
			"the history of %s does not fit its model's context window, and compaction could not make it; use a larger model, shorter input or a lower limits.toolResultBytes", a.Start.Loop))
		return false
	}
	return true
}

func (b *Batch) queueCompaction(a *state.Agent, lane hustle.Lane, window int) bool {
	h := &a.History
	cut, kept := cutOf(h.Messages, min(h.Bytes, window*state.BytesPerToken)/4)
	onlySummary := cut == 1 && h.CompactedAt != 0
	// A cut that frees little is worth a model call only when nothing else is left.
	worthwhile := a.Turn.Overflowed || sizeOf(h.Messages[:cut]) >= kept/8
	return cut > 0 && !onlySummary && worthwhile &&
		b.queueHustle(a, event.HustleQueued{Job: hustle.Compaction, Lane: lane, Messages: cut})
}

// cutOf finds where the longest tail within keep bytes begins, and its size. A
// tail never begins with a tool's result, and holds at least the last exchange.
func cutOf(messages []inference.Message, keep int) (cut, kept int) {
	size := 0
	for i, message := range slices.Backward(messages) {
		size += state.Size(message)
		if kept > 0 && size > keep {
			break
		}
		if message.Role != inference.RoleTool {
			cut, kept = i, size
		}
	}
	return cut, kept
}

func sizeOf(messages []inference.Message) (size int) {
	for _, message := range messages {
		size += state.Size(message)
	}
	return size
}

func (b *Batch) compactionCall(h *state.Hustle) CallModel {
	binding := b.binding(h.Agent)
	// The rest of the window is for the prompt and the summary.
	limit := windowOf(binding.Model) * state.BytesPerToken / 4 * 3
	history := h.Agent.History.Messages[:h.Messages]
	if h.Overflows > 0 { // The real window is smaller, so each attempt shows half as much.
		limit = min(limit, sizeOf(history)) >> h.Overflows
	}
	return CallModel{
		Client:   binding.Client,
		Request:  hustle.CompactionRequest(binding.Model, history, limit),
		Internal: true,
	}
}

func (b *Batch) compacted(h *state.Hustle, reply inference.Reply) {
	if !text.Blank(reply.Message.Text) {
		b.emit(h.Agent, event.Compacted{Messages: h.Messages, Summary: text.Valid(reply.Message.Text)})
	}
}
