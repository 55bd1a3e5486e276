package tool

import (
	"context"
	"time"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// The names under which models are offered the delegation operations.
const (
	StartAgent   = "StartAgent"
	MessageAgent = "MessageAgent"
	ListAgents   = "ListAgents"
	StopAgent    = "StopAgent"
)

// DelegateController acts for one parent. It can start only that parent's
// delegates and reach only its direct children.
type DelegateController interface {
	// Execute performs one operation. A refusal is a *DelegateError. If ctx ends
	// during a wait, the child goes on and its answer becomes a hand-back.
	Execute(ctx context.Context, req DelegateRequest) (DelegateResult, error)
}

// DelegateOperation is one of the things that a parent can do.
type DelegateOperation string

// The operations of a DelegateController.
const (
	DelegateStart     DelegateOperation = "start"
	DelegateSend      DelegateOperation = "send"
	DelegateInterrupt DelegateOperation = "interrupt"
	DelegateStatus    DelegateOperation = "status"
)

// DelegateRequest holds the arguments of an operation.
type DelegateRequest struct {
	Operation DelegateOperation
	// Agent is the Loop to start.
	Agent identity.AgentName
	// Name labels the started child. The default is the Loop's name.
	Name string
	// Mode is one of the modes that the started Loop declares.
	Mode    string
	Runtime DelegateRuntime
	// DelegateID is the child to send to, interrupt or inspect.
	DelegateID identity.AgentID
	// Message is the text of a start or send.
	Message string
	// Background returns at once, and brings the answer as a hand-back.
	Background bool
	// Timeout interrupts a start, or ends the wait of a send. Zero is none.
	Timeout time.Duration
	// Close turns an interrupted child and its descendants into tombstones.
	Close bool
	// After makes a status list begin behind this child.
	After identity.AgentID
}

// DelegateRuntime selects an entry of the parent's catalog. The zero value
// leaves the child its own model.
type DelegateRuntime struct {
	Name   string `json:"name,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// DelegateResult is the outcome of an operation. Models get it as JSON.
type DelegateResult struct {
	AgentID        identity.AgentID `json:"agent_id,omitempty"`
	Name           string           `json:"name,omitempty"`
	PreviousState  AgentState       `json:"previous_state,omitempty"`
	State          AgentState       `json:"state,omitempty"`
	DeliveryStatus DeliveryStatus   `json:"delivery_status,omitempty"`
	ResponseStatus ResponseStatus   `json:"response_status,omitempty"`
	// Response is the child's answer, or the cause of its failure.
	Response string `json:"response,omitempty"`
	// Agents is the answer to DelegateStatus.
	Agents []DelegateInfo `json:"-"`
	// Truncated reports that Response was cut, or that more Agents follow.
	Truncated bool `json:"truncated,omitempty"`
}

// DelegateInfo describes a direct child.
type DelegateInfo struct {
	AgentID        identity.AgentID   `json:"agent_id"`
	Name           string             `json:"name"`
	AgentType      identity.AgentName `json:"agent_type"`
	State          AgentState         `json:"state"`
	QueuedMessages int                `json:"queued_messages"`
	Mode           string             `json:"agent_mode,omitempty"`
	Runtime        string             `json:"runtime,omitempty"`
	Effort         string             `json:"effort,omitempty"`
}

// AgentState says whether an agent has work.
type AgentState string

// The states of an agent. A tombstone is AgentUnavailable.
const (
	AgentWorking     AgentState = "working"
	AgentIdle        AgentState = "idle"
	AgentUnavailable AgentState = "unavailable"
)

// DeliveryStatus says how far a request has come.
type DeliveryStatus string

const (
	// DeliveryPending is durable, and in no turn yet.
	DeliveryPending DeliveryStatus = "accepted_pending"
	// DeliveryQueued took a turn of its own.
	DeliveryQueued DeliveryStatus = "queued"
	// DeliveryInjected was folded into a running turn.
	DeliveryInjected DeliveryStatus = "injected"
	// DeliveryUnknown may or may not have reached a foreign agent.
	DeliveryUnknown DeliveryStatus = "delivery_unknown"
)

// ResponseStatus says how a request or a turn ended.
type ResponseStatus string

// The ways in which a request or a turn ends.
const (
	ResponseCompleted   ResponseStatus = "completed"
	ResponseInterrupted ResponseStatus = "interrupted"
	ResponseFailed      ResponseStatus = "failed"
	ResponseTimedOut    ResponseStatus = "timed_out"
)
