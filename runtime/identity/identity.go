// Package identity names the things that a session is made of.
package identity

import "github.com/google/uuid"

// AgentName names a Loop: a definition from which any number of agents start.
type AgentName string

// AgentID identifies one started agent. It is a UUIDv7, so the agents of a
// session sort in the order of starting.
type AgentID string

// SessionID identifies one run of a rig, and its journal.
type SessionID string

// New returns a UUIDv7 that sorts after every earlier one from this process.
func New() string {
	// NewV7 fails only if crypto/rand does, which Go treats as fatal already.
	return uuid.Must(uuid.NewV7()).String()
}
