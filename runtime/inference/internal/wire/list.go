package wire

import (
	"encoding/json"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

// MaxParts bounds the tool calls, blocks or items of one reply. A bound on bytes
// is not enough, since a part of three bytes takes a hundred in memory.
const MaxParts = 16384

// CheckParts refuses a reply that has more than MaxParts parts.
func CheckParts(n int) error {
	if n > MaxParts {
		return fmt.Errorf("%w: the reply has more than %d tool calls or other parts", endpoint.ErrRefused, MaxParts)
	}
	return nil
}

// List is a JSON array of at most MaxParts elements.
type List[T any] []T

// UnmarshalJSON counts the elements of a long array before it stores any.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if len(data) > MaxParts {
		var weightless []struct{}
		if err := json.Unmarshal(data, &weightless); err != nil {
			return err
		}
		if err := CheckParts(len(weightless)); err != nil {
			return err
		}
	}
	return json.Unmarshal(data, (*[]T)(l))
}
