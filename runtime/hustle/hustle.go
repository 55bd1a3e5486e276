// Package hustle defines the model calls that the runtime makes for itself:
// compacting a history, and classifying a tool call. A hustle is not a Loop and
// uses no depth or quota, but it is charged to the session's budget.
package hustle

import "cmp"

// Lane is a first-in, first-out queue of a session's hustles.
type Lane string

const (
	// Blocking holds the hustles that an agent waits for.
	Blocking Lane = "blocking"
	// Background holds the hustles that run beside an agent's work.
	Background Lane = "background"
)

// Kind is a hustle's job.
type Kind string

// The kinds of hustle.
const (
	Compaction     Kind = "compaction"
	Classification Kind = "classification"
)

// Limits bound the two lanes of each session. Zero takes the default.
type Limits struct {
	BlockingConcurrent   int `json:"blockingConcurrent"`
	BlockingQueued       int `json:"blockingQueued"`
	BackgroundConcurrent int `json:"backgroundConcurrent"`
	BackgroundQueued     int `json:"backgroundQueued"`
}

// WithDefaults fills in 2 blocking and 1 background hustle at once, and 64
// waiting in each lane.
func (l Limits) WithDefaults() Limits {
	return Limits{
		BlockingConcurrent:   cmp.Or(l.BlockingConcurrent, 2),
		BlockingQueued:       cmp.Or(l.BlockingQueued, 64),
		BackgroundConcurrent: cmp.Or(l.BackgroundConcurrent, 1),
		BackgroundQueued:     cmp.Or(l.BackgroundQueued, 64),
	}
}

// Of returns how many hustles may run, and how many more may wait, in a lane.
func (l Limits) Of(lane Lane) (concurrent, queued int) {
	if lane == Blocking {
		return l.BlockingConcurrent, l.BlockingQueued
	}
	return l.BackgroundConcurrent, l.BackgroundQueued
}
