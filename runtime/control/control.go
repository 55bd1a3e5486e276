// Package control defines what a person or a program can do to a running
// session. Each control is latched in the journal, so giving it again does
// nothing: a caller may repeat its whole list after a crash.
package control

import (
	"errors"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// Control is one of the types of this package.
type Control interface{ control() }

// Message gives a primer more input.
type Message struct {
	// ID makes the message safe to repeat. Without one, each is delivered.
	ID   string
	Text string
	// Primer gets the message. The default is the primer that got the input.
	Primer identity.AgentName
	// Interrupt first stops what the primer and its descendants are doing.
	Interrupt bool
}

// Decision approves or denies one pending tool call.
type Decision struct {
	// ID is that of the pending approval.
	ID      string
	Approve bool
	// Reason reaches the model with a denial.
	Reason string
	By     string
}

// CloseAgent turns a child and its descendants into tombstones.
type CloseAgent struct {
	ID identity.AgentID
}

// Cancel ends the session and aborts every call in flight.
type Cancel struct{}

// Interactive says whether a session at rest waits for messages or finishes.
type Interactive bool

// Suspend lets no new call begin, and stops the session's timers, while it is true.
type Suspend bool

// Deadline fails the session this long after its start, not counting the time
// for which it was suspended. Zero lifts it.
type Deadline time.Duration

func (Message) control()     {}
func (Decision) control()    {}
func (CloseAgent) control()  {}
func (Cancel) control()      {}
func (Interactive) control() {}
func (Suspend) control()     {}
func (Deadline) control()    {}

// ErrRejected marks a control that names nothing in the session, or comes after
// its end. It changes nothing, and the controls given with it still take effect.
var ErrRejected = errors.New("not applied")
