package session

import (
	"time"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// DefaultDrainTimeout is the DrainTimeout of a Config that sets none.
const DefaultDrainTimeout = 30 * time.Second

// Config describes a session to start or restore.
type Config struct {
	// ID names the journal. A start makes one up if it is empty.
	ID identity.SessionID

	// Input is the first message. It may be blank if others will follow. Input,
	// Primer, Limits and Name are read at the start only.
	Input string
	// Primer gets the input. The default is the rig's active primer.
	Primer identity.AgentName
	// Limits can only tighten the rig's. Zero keeps the rig's.
	Limits event.Limits
	// Name is free text under which the store files the journal.
	Name string

	// Controls take effect before any call is made. See Session.Rejected.
	Controls []control.Control
	// CloseWhenQuiet closes the Session as soon as no call is in flight, so that
	// waiting costs nothing. Restore or reopen it to steer it, and at its status's
	// WakeAt.
	CloseWhenQuiet bool
	// Admit, if set, is asked before each commit that would begin calls, with the
	// size of the agents' histories. A no holds those calls and nothing else. The
	// Session then closes once none is in flight, and until then asks again at least
	// every second. Admit must not call the Session.
	Admit func(historyBytes int64) bool
	// DrainTimeout is how long calls in flight may go on once the session is
	// suspended or closed.
	DrainTimeout time.Duration
	// MaxJournalBytes fails a session whose journal has outgrown it. Zero is no bound.
	MaxJournalBytes int64
	// Observer, if set, is told of each commit and then of the closing. The
	// session waits for it, so it must be quick and must not call the Session.
	// Slow readers use Session.Follow.
	Observer func(Update)
}

// Update is one commit, or the closing of the Session.
type Update struct {
	Records []event.Record
	// InFlight counts the calls that the commit leaves without a result.
	InFlight int
	// Held reports calls that wait because Admit said no.
	Held bool
	// Closed marks the last Update, and Err is the fault that caused it, if any.
	Closed bool
	Err    error
}
