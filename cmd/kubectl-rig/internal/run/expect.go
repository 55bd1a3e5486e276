package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// ErrUnexpected reports an answer that does not meet an Expectation.
var ErrUnexpected = errors.New("the answer is not as expected")

// Expectation is a value that one field of a JSON answer must have.
type Expectation struct{ field, value string }

// ParseExpectation reads FIELD=VALUE, where dots in FIELD lead into nested objects.
func ParseExpectation(text string) (Expectation, error) {
	field, value, ok := strings.Cut(text, "=")
	if field = strings.TrimPrefix(field, "."); !ok || field == "" {
		return Expectation{}, fmt.Errorf("--expect takes FIELD=VALUE, such as verdict=approve, and not %q", text)
	}
	return Expectation{field, value}, nil
}

// Check compares a string by its text, and any other value by its compact JSON.
func (e Expectation) Check(answer string) error {
	var object map[string]any
	if utiljson.Unmarshal([]byte(answer), &object) != nil {
		return fmt.Errorf("%w: it is not a JSON object; give the primer an outputSchema", ErrUnexpected)
	}
	value, found, _ := unstructured.NestedFieldNoCopy(object, strings.Split(e.field, ".")...) // A path through a scalar is not found.
	if !found {
		return fmt.Errorf("%w: it has no field %q", ErrUnexpected, e.field)
	}
	text, isString := value.(string)
	if !isString {
		data, _ := json.Marshal(value) // It was decoded from JSON.
		text = string(data)
	}
	if text != e.value {
		return fmt.Errorf("%w: %s is %.200q, not %q", ErrUnexpected, e.field, text, e.value)
	}
	return nil
}
