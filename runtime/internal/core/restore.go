package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// ErrPrimerChanged refuses a restore under a rig whose primers differ.
var ErrPrimerChanged = errors.New("a primer is gone or has changed")

// Restore takes up a replayed state, none of whose effects is running any more.
// Steer must follow it in the same Batch, as it follows Start.
func (b *Batch) Restore() error {
	if b.s.End != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(b.s.Start.Primers)) {
		if definition := b.plan.Loops[name]; definition == nil || definition.PolicyRevision() != b.s.Start.Primers[name] {
			return fmt.Errorf("%w: restore with the definition of %q that the session began with", ErrPrimerChanged, name)
		}
	}
	// A Go caller that waited for a request went with its process.
	for _, id := range slices.Sorted(maps.Keys(b.s.Requests)) {
		b.detach(id)
	}
	// Descendants go first, so that each keeps a reason of its own.
	for _, a := range slices.Backward(b.s.Started) {
		if reason := b.obsolete(a); reason != "" {
			b.close(a, reason)
		}
	}
	b.loseOps()
	b.wakeAll()
	return nil
}

// obsolete says why a child cannot go on under this plan, if so.
func (b *Batch) obsolete(a *state.Agent) event.CloseReason {
	if a.Parent == nil || a.Tombstone != nil {
		return ""
	}
	if b.changed(a) {
		return event.ClosedDefinitionChanged
	}
	if parent := b.loop(a.Parent); parent != nil && a.Start.Runtime != (tool.DelegateRuntime{}) {
		if _, refusal := resolveRuntime(parent, a.Start.Loop, a.Start.Runtime); refusal != nil {
			return event.ClosedRuntimeUnavailable
		}
	}
	return ""
}

func (b *Batch) changed(a *state.Agent) bool {
	definition := b.loop(a)
	return definition == nil || definition.PolicyRevision() != a.Start.Revision
}

// Abandon gives up the effects in flight, as a crash would.
func (b *Batch) Abandon() {
	b.loseOps()
	b.settle()
}

// loseOps sends again only what is safe to repeat.
func (b *Batch) loseOps() {
	for _, id := range slices.Sorted(maps.Keys(b.s.Ops)) {
		switch op, inFlight := b.s.Ops[id]; {
		case !inFlight:
		case op.Hustle != nil:
			b.emit(op.Agent, event.AttemptLost{Hustle: op.Hustle.ID})
		case op.Call != nil && op.Call.Tool.Policy.Idempotent:
			b.emit(op.Agent, event.ToolLost{Call: op.Call.Index})
		case op.Call != nil:
			b.failCall(op.Call, "The call was cut off, and its outcome is unknown. "+checkFirst)
		case op.Agent.DeliveryInDoubt():
			b.failTurn(op.Agent, event.ReasonDeliveryUnknown, deliveryUnknown)
		default:
			b.emit(op.Agent, event.AttemptLost{})
		}
	}
}
