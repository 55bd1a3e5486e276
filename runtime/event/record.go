// Package event defines the records of a session's journal, and their stored
// form. Everything that is known about a session is a fold over these.
package event

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// Format is the version of the stored form that this release writes. A release
// reads every earlier format, and refuses a later one.
const Format = 1

// Record is an Event in its place in a journal.
type Record struct {
	// Sequence counts from 1. Inputs, requests and hustles are known by the
	// sequence of the record that queued them.
	Sequence int64
	Time     time.Time
	// Agent is whom the event is about. It is empty for the session as a whole.
	Agent identity.AgentID
	Event Event
}

// Event is one of the struct types of this package.
type Event any

// Kind is the event's name in a journal, which is the name of its type.
func (r Record) Kind() string { return reflect.TypeOf(r.Event).Name() }

var types = typesByKind(
	SessionStarted{}, InteractiveSet{}, SuspendSet{}, DeadlineSet{}, SessionEnded{},
	LoopStarted{}, ToolsRequested{}, AgentPrepared{}, AgentClosed{},
	InputQueued{}, InputsFolded{}, RequestDetached{}, RequestResolved{}, HandBackDiscarded{}, DelegationRefused{},
	TurnStarted{}, ModelCalled{}, ModelReplied{}, OutputRejected{}, TurnEnded{},
	AttemptFailed{}, AttemptLost{}, BackoffEnded{},
	ToolCalled{}, ToolLost{}, ToolReturned{}, ApprovalRequested{}, ApprovalDecided{},
	HustleQueued{}, HustleCalled{}, HustleEnded{}, Compacted{},
	ForeignCalled{}, ForeignAccepted{}, ForeignReplied{},
)

// Kinds lists every kind of record, sorted.
func Kinds() []string { return slices.Sorted(maps.Keys(types)) }

func typesByKind(events ...Event) map[string]reflect.Type {
	byKind := make(map[string]reflect.Type, len(events))
	for _, e := range events {
		byKind[Record{Event: e}.Kind()] = reflect.TypeOf(e)
	}
	return byKind
}

type envelope[Data any] struct {
	Format   int              `json:"v"`
	Sequence int64            `json:"seq"`
	Time     time.Time        `json:"time"`
	Agent    identity.AgentID `json:"agent,omitempty"`
	Kind     string           `json:"kind"`
	Data     Data             `json:"data"`
}

// MarshalJSON gives the stored form: one line of JSON.
func (r Record) MarshalJSON() ([]byte, error) {
	return text.JSON(envelope[Event]{Format, r.Sequence, r.Time, r.Agent, r.Kind(), r.Event})
}

// UnmarshalJSON reads the stored form. Its error is journal.ErrNewerFormat or
// journal.ErrCorrupt.
func (r *Record) UnmarshalJSON(data []byte) error {
	var stored envelope[json.RawMessage]
	err := json.Unmarshal(data, &stored)
	eventType, known := types[stored.Kind]
	switch {
	case stored.Format > Format:
		return fmt.Errorf("%w: it has format %d and this release reads up to %d; run the newer release",
			journal.ErrNewerFormat, stored.Format, Format)
	case err != nil:
		return fmt.Errorf("%w: %w", journal.ErrCorrupt, err)
	case stored.Format < 1 || !known:
		return fmt.Errorf("%w: format %d has no record of kind %q", journal.ErrCorrupt, stored.Format, stored.Kind)
	}
	e := reflect.New(eventType)
	if err := json.Unmarshal(stored.Data, e.Interface()); err != nil {
		return fmt.Errorf("%w: %s: %w", journal.ErrCorrupt, stored.Kind, err)
	}
	*r = Record{Sequence: stored.Sequence, Time: stored.Time, Agent: stored.Agent, Event: e.Elem().Interface()}
	return nil
}
