package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// shape bounds a JSON document.
type shape struct {
	bytes int
	depth int
	// path is the length of the keys that lead to any one value.
	path int
	// parts counts objects and booleans, each of which can be a schema.
	parts int
}

var (
	// Compiling is quadratic in a schema's parts, and in the depth and path of each.
	schemaShape = shape{bytes: 256 << 10, depth: 64, path: 2048, parts: 2048}
	valueShape  = shape{bytes: math.MaxInt, depth: 128, path: math.MaxInt, parts: math.MaxInt}
)

func (s shape) parse(source string) (any, error) {
	if len(source) > s.bytes {
		return nil, fmt.Errorf("it has %d bytes, and may have %d; shorten it", len(source), s.bytes)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	return document, (&survey{shape: s}).visit(document, 0, 0)
}

type survey struct {
	shape
	seen int
}

func (s *survey) visit(value any, depth, path int) error {
	if depth > s.depth {
		return fmt.Errorf("it is nested more than %d levels deep; flatten it", s.depth)
	}
	if path > s.path {
		return fmt.Errorf("the keys that lead to one value have more than %d bytes; shorten them", s.path)
	}
	switch value := value.(type) {
	case json.Number:
		return checkNumber(string(value))
	case bool:
		s.seen++
	case []any:
		for _, item := range value {
			if err := s.visit(item, depth+1, path); err != nil {
				return err
			}
		}
	case map[string]any:
		s.seen++
		for key, field := range value {
			if err := s.visit(field, depth+1, path+len(key)); err != nil {
				return err
			}
		}
	}
	if s.seen > s.parts {
		return fmt.Errorf("it has more than %d objects and booleans; share the repeated ones through $defs", s.parts)
	}
	return nil
}

// checkNumber is needed as numbers are compared exactly, with all their digits
// written out. The bounds admit every float64.
func checkNumber(number string) error {
	const most = 400
	digits, power, scaled := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.Atoi(power)
	if len(digits) > most || scaled && (err != nil || exponent > most || exponent < -most) {
		return fmt.Errorf("the number %.32s has more than %d digits, or an exponent beyond that; use an ordinary number or a string", number, most)
	}
	return nil
}
