package event

import (
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// HustleQueued puts a hustle for an agent at the end of a lane.
type HustleQueued struct {
	Job  hustle.Kind `json:"job"`
	Lane hustle.Lane `json:"lane"`
	// Messages is how much of the history a compaction summarises.
	Messages int `json:"messages,omitempty"`
	// Call is the tool call that a classification judges.
	Call int `json:"call,omitempty"`
}

// HustleCalled counts a hustle's model call before it is sent.
type HustleCalled struct {
	Hustle int64  `json:"hustle"`
	Model  string `json:"model"`
}

// HustleEnded takes a hustle out of its lane.
type HustleEnded struct {
	Hustle int64           `json:"hustle"`
	Usage  inference.Usage `json:"usage,omitzero"`
	// Failure is empty if the model replied.
	Failure string `json:"failure,omitempty"`
}

// Compacted replaces the start of a history with a summary. The journal keeps
// what was replaced.
type Compacted struct {
	Messages int    `json:"messages"`
	Summary  string `json:"summary"`
}
