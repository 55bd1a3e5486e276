package event

import "time"

// ToolCalled counts a call to a tool of a set before it is sent.
type ToolCalled struct {
	Call int    `json:"call"`
	Tool string `json:"tool"`
}

// ToolLost lets an idempotent call that was cut off be sent again.
type ToolLost struct {
	Call int `json:"call"`
}

// ToolReturned gives a call its one result. The results of a step join history
// together, in the order of the calls.
type ToolReturned struct {
	Call    int    `json:"call"`
	Tool    string `json:"tool"`
	Text    string `json:"text"`
	IsError bool   `json:"isError,omitempty"`
}

// ApprovalRequested holds a call until a person decides on it.
type ApprovalRequested struct {
	ID      string        `json:"id"`
	Call    int           `json:"call"`
	Tool    string        `json:"tool"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// ApprovalDecided releases or denies one call.
type ApprovalDecided struct {
	// ID is empty where the classifier decided.
	ID       string `json:"id,omitempty"`
	Call     int    `json:"call"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
	By       string `json:"by,omitempty"`
}
