package inference

// Role says who a Message is from.
type Role string

// The roles of a conversation.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry in an agent's history.
//
// An assistant message with tool calls is followed at once by one tool message
// for each, in the order of the calls. User messages may follow each other, and
// any Text may be empty.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`

	// ToolCalls are the calls that an assistant message makes.
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	// Opaque is whatever the client that produced an assistant message needs to
	// replay it unchanged, such as thinking blocks. It is journaled byte for byte.
	Opaque string `json:"opaque,omitempty"`
	// Rebased reports that the history before an assistant message was compacted
	// after the model wrote it, which voids content signed over that history.
	Rebased bool `json:"-"`

	// ToolCallID names the call that a tool message answers.
	ToolCallID string `json:"toolCallID,omitempty"`
	// IsError marks a tool message as a failure.
	IsError bool `json:"isError,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model sent. It need not be valid JSON.
	Arguments string `json:"arguments"`
}
