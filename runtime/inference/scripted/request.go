package scripted

import (
	"encoding/json"
	"slices"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// Request is a model call, with methods that tell a script where it stands.
type Request struct{ inference.Request }

// Input returns the text of the last user message.
func (r Request) Input() string {
	for _, msg := range slices.Backward(r.Messages) {
		if msg.Role == inference.RoleUser {
			return msg.Text
		}
	}
	return ""
}

// Turn returns how many answers the agent has given: 0 in its first turn.
func (r Request) Turn() int {
	turn, _ := r.position()
	return turn
}

// Step returns how many replies with tool calls follow the agent's last answer:
// 0 at the start of a turn.
func (r Request) Step() int {
	_, step := r.position()
	return step
}

func (r Request) position() (turn, step int) {
	for _, msg := range r.Messages {
		switch {
		case len(msg.ToolCalls) > 0:
			step++
		case msg.Role == inference.RoleAssistant:
			turn, step = turn+1, 0
		}
	}
	return turn, step
}

// Results returns the results of the last reply's tool calls, in their order.
func (r Request) Results() []inference.Message {
	for i, msg := range slices.Backward(r.Messages) {
		if msg.Role == inference.RoleAssistant {
			return r.Messages[i+1:][:len(msg.ToolCalls)]
		}
	}
	return nil
}

// Responses returns the children's answers among the Results.
func (r Request) Responses() []string {
	var responses []string
	for _, msg := range r.Results() {
		if result := readDelegation(msg); result.Response != "" {
			responses = append(responses, result.Response)
		}
	}
	return responses
}

// AgentIDs returns the id of each child that a result in the history is about,
// in order of first mention.
func (r Request) AgentIDs() []string {
	var ids []string
	seen := map[string]bool{"": true}
	for _, msg := range r.Messages {
		if id := readDelegation(msg).AgentID; !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}

// Offers reports whether the named tool is on offer.
func (r Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t inference.ToolSpec) bool { return t.Name == name })
}

type delegation struct {
	AgentID  string `json:"agent_id"`
	Response string `json:"response"`
}

func readDelegation(msg inference.Message) (result delegation) {
	if msg.Role == inference.RoleTool {
		_ = json.Unmarshal([]byte(msg.Text), &result) // Other tools' results need not be JSON.
	}
	return result
}
