package mcp

import (
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// mirrored reports whether the text already says what the structured content
// does: as JSON, as the specification advises; as the plain value that the Python
// SDK wraps in {"result": ...}; or in another notation, such as YAML or a table.
func mirrored(reply *sdk.CallToolResult) bool {
	object, _ := reply.StructuredContent.(map[string]any)
	_, wrapped := object["result"]
	said := vocabulary{}
	for _, content := range reply.Content {
		text, ok := content.(*sdk.TextContent)
		if !ok {
			continue
		}
		if (wrapped && len(object) == 1) || json.Valid([]byte(text.Text)) {
			return true
		}
		for word := range words(text.Text) {
			said[word] = true
		}
	}
	// Structured content is an object, so a list comes under a key that means nothing.
	if items, ok := object["items"].([]any); ok && len(object) == 1 && len(items) > 0 {
		return said.covers(items)
	}
	return len(said) > 0 && said.covers(reply.StructuredContent)
}

// vocabulary is the set of a text's words.
type vocabulary map[string]bool

// covers reports whether it has every word in the keys and values of decoded JSON.
func (v vocabulary) covers(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if !v.covers(key) || !v.covers(field) {
				return false
			}
		}
	case []any:
		for _, item := range value {
			if !v.covers(item) {
				return false
			}
		}
	case string:
		for word := range words(value) {
			if !v[word] {
				return false
			}
		}
	case float64:
		return v.covers(strconv.FormatFloat(value, 'f', -1, 64))
	case nil:
		return v["null"]
	default:
		return v.covers(fmt.Sprint(value))
	}
	return true
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
