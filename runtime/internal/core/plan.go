package core

import (
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/loop"
)

// Plan is a checked rig. Decisions read it; replay needs none.
type Plan struct {
	Revision     string
	Source       string
	Loops        map[identity.AgentName]*loop.Definition
	Primers      []identity.AgentName
	ActivePrimer identity.AgentName
	// Limits are those of a new session. A restored one has its journal's.
	Limits     event.Limits
	Hustles    hustle.Limits
	Classifier *hustle.Classifier
}
