// Package extrabody adds a model's ExtraBody to the requests of any provider.
package extrabody

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// reserved are the fields that carry the conversation and an agent's authority.
var reserved = []string{"input", "instructions", "messages", "model", "stream", "system", "tools"}

// Fields is a checked ExtraBody.
type Fields map[string]any

// Check reports whether raw may be used as an ExtraBody.
func Check(raw json.RawMessage) error {
	_, err := Parse(raw)
	return err
}

// Parse reads an ExtraBody, which may be empty.
func Parse(raw json.RawMessage) (Fields, error) {
	var fields Fields
	if len(raw) == 0 {
		return fields, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // A seed has more digits than a float holds.
	if !json.Valid(raw) || decoder.Decode(&fields) != nil {
		return nil, errors.New("extraBody must be a JSON object")
	}
	var taken []string
	for name := range fields {
		// Servers written in Go match names without regard to case.
		if slices.ContainsFunc(reserved, func(r string) bool { return strings.EqualFold(r, name) }) {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		slices.Sort(taken)
		return nil, fmt.Errorf("extraBody sets %q, which Rigger writes itself; remove that from extraBody", taken)
	}
	return fields, nil
}

// MergeInto changes body as a JSON merge patch does: objects are merged, null
// removes a field, and any other value replaces it.
func (f Fields) MergeInto(body map[string]any) {
	for name, value := range f {
		patch, isPatch := value.(map[string]any)
		target, isTarget := body[name].(map[string]any)
		switch {
		case value == nil:
			delete(body, name)
		case isPatch && isTarget:
			Fields(patch).MergeInto(target)
		default:
			body[name] = value
		}
	}
}
