package core

import (
	"fmt"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
)

// affordCall reports whether one more model call is within the budget, and ends
// the session if it is not.
func (b *Batch) affordCall() bool {
	limit := b.s.Start.Limits.ModelCalls
	if b.s.Usage.ModelCalls >= limit {
		b.decideEnd(event.ReasonBudgetExceeded, fmt.Sprintf("the session has made its %d model calls; raise limits.modelCalls or narrow the task", limit))
	}
	return b.verdict == nil
}

// checkTokens ends a session that has reached its token limit.
func (b *Batch) checkTokens() {
	if limit, used := b.s.Start.Limits.Tokens, b.s.Usage.Total(); limit > 0 && used >= limit {
		b.decideEnd(event.ReasonBudgetExceeded, fmt.Sprintf("the session has used %d tokens of its %d; raise limits.tokens or narrow the task", used, limit))
	}
}

// usageOf returns what to charge for a reply. A call whose provider reports
// nothing usable is not free: it is charged by size.
func usageOf(reply inference.Reply, requestBytes int) (usage inference.Usage, estimated bool) {
	const absurd = 1 << 40
	usage = inference.Usage{
		InputTokens:  min(max(reply.Usage.InputTokens, 0), absurd),
		OutputTokens: min(max(reply.Usage.OutputTokens, 0), absurd),
	}
	if usage.Total() > 0 {
		return usage, false
	}
	return inference.Usage{
		InputTokens:  int64(requestBytes / state.BytesPerToken),
		OutputTokens: int64(state.Size(reply.Message) / state.BytesPerToken),
	}, true
}
