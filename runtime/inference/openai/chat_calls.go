package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// callDelta is a piece of a tool call.
type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// arguments is a string of JSON, which some servers send as the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || !present(data) {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

// callSet puts tool calls together from their pieces. The index alone will not
// do: servers leave it out or always send 0, and some send no ids.
type callSet struct {
	all []*partialCall
	// byKey finds a call by index and id, and under no id the latest at an index.
	byKey map[callKey]*partialCall
}

type callKey struct {
	index int
	id    string
}

type partialCall struct {
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

func (s *callSet) add(d callDelta) {
	latest := callKey{index: d.Index}
	call := cmp.Or(s.byKey[callKey{d.Index, d.ID}], s.byKey[latest])
	if call == nil && d.ID == "" && d.Function.Name == "" && d.Function.Arguments == "" {
		return
	}
	if call == nil || call.endedBy(d) {
		call = &partialCall{}
		s.all = append(s.all, call)
	}
	call.id, call.name = cmp.Or(call.id, d.ID), cmp.Or(call.name, d.Function.Name)
	call.arguments.WriteString(string(d.Function.Arguments))
	if present(d.ExtraContent) {
		call.extra = d.ExtraContent
	}
	if s.byKey == nil {
		s.byKey = map[callKey]*partialCall{}
	}
	s.byKey[latest], s.byKey[callKey{d.Index, call.id}] = call, call
}

// endedBy reports whether d starts another call. A name alone does not say so,
// since some servers repeat it in every piece.
func (c *partialCall) endedBy(d callDelta) bool {
	switch {
	case d.Function.Name == "" || c.name == "":
		return false
	case d.Function.Name != c.name:
		return true
	case d.ID != "":
		return d.ID != c.id
	}
	return strings.HasSuffix(c.arguments.String(), "}") && strings.HasPrefix(string(d.Function.Arguments), "{")
}

func (s *callSet) list() (calls []inference.ToolCall) {
	for _, c := range s.all {
		calls = append(calls, inference.ToolCall{ID: c.id, Name: c.name, Arguments: c.arguments.String()})
	}
	return calls
}
