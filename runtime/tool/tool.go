// Package tool defines what an agent can call: sets of tools, and the
// controller through which it delegates.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// Set is a named source of tools, such as an MCP server. One Set serves many
// sessions at once.
type Set interface {
	// Name is unique among the sets of a Loop.
	Name() string
	// List returns the tools to offer. It is asked once for each agent, and the
	// answer is journaled. The runtime tries again after ErrUnreachable.
	List(ctx context.Context, session identity.SessionID) ([]Definition, error)
	// Call runs a tool at most once. After a restore it is called with no List
	// before it. An error is shown to the model, as a failed Result is.
	Call(ctx context.Context, call Call) (Result, error)
}

// Releaser is a Set that holds something for each session, such as a connection.
type Releaser interface {
	// Release is called when a session is unloaded. It must not block.
	Release(session identity.SessionID)
}

// Fingerprinter is a Set that can sum up its tools and their policies, so that
// a change to them changes the revision of each Loop that has it.
type Fingerprinter interface {
	Fingerprint() string
}

// ErrUnreachable marks a failure to list tools that may pass.
var ErrUnreachable = errors.New("server is unreachable")

// Definition describes one tool. The runtime maps Name to a form that every
// provider accepts, and back.
type Definition struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Empty means none.
	Schema json.RawMessage
	Policy Policy
}

// Policy is the operator's word on how a tool may be used.
type Policy struct {
	Approval Approval `json:"approval,omitempty"`
	// ApprovalTimeout denies a call that nobody has decided in time. Zero waits.
	ApprovalTimeout time.Duration `json:"approvalTimeout,omitempty"`
	// Idempotent lets a call that was in flight at a crash be sent again.
	Idempotent bool `json:"idempotent,omitempty"`
	// MaxCalls bounds the calls to this tool in one session. Zero is no bound.
	MaxCalls int `json:"maxCalls,omitempty"`
	// Timeout bounds one call. Zero is DefaultTimeout.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Validate reports why the Policy cannot be applied.
func (p Policy) Validate() error {
	switch {
	case p.Approval != ApprovalNever && p.Approval != ApprovalAlways && p.Approval != ApprovalClassify:
		return fmt.Errorf("approval %q is unknown; use Always or Classify, or leave it out", p.Approval)
	case p.ApprovalTimeout < 0 || p.MaxCalls < 0 || p.Timeout < 0:
		return errors.New("it has a negative maxCalls or timeout; use 0 for the default")
	}
	return nil
}

// DefaultTimeout bounds a call whose Policy sets no timeout.
const DefaultTimeout = 5 * time.Minute

// Approval says who must agree before a tool runs.
type Approval string

// The approval modes. The zero value is ApprovalNever.
const (
	ApprovalNever  Approval = ""
	ApprovalAlways Approval = "Always"
	// ApprovalClassify asks the rig's classifier, which approves the call or
	// leaves it to a person.
	ApprovalClassify Approval = "Classify"
)

// Call is one use of a tool.
type Call struct {
	Session identity.SessionID
	Agent   identity.AgentID
	// ID is unique to this call, and the same if it is sent again.
	ID string
	// Name is the tool's name in its Set.
	Name string
	// Arguments is a JSON object.
	Arguments json.RawMessage
	// Delegates acts with the calling agent's authority, until the call ends.
	Delegates DelegateController
}

// Result is what the model is told. The runtime cuts it to the Loop's limit.
type Result struct {
	Text    string
	IsError bool
}
