package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/revision"
)

// Func makes a Set of one tool out of a plain function. The tool's Schema, if
// empty, is derived from the struct In, whose `jsonschema` tags describe its fields.
func Func[In any](definition Definition, run func(ctx context.Context, call Call, arguments In) (string, error)) (Set, error) {
	if len(definition.Schema) == 0 {
		schema, err := jsonschema.For[In](nil)
		if err == nil {
			definition.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			return nil, fmt.Errorf("derive the schema of tool %q: %w", definition.Name, err)
		}
	}
	fingerprint, err := revision.Of([]any{definition.Description, definition.Schema, definition.Policy})
	if err != nil {
		return nil, fmt.Errorf("read the schema of tool %q: %w", definition.Name, err)
	}
	return function[In]{definition, fingerprint, run}, nil
}

type function[In any] struct {
	definition  Definition
	fingerprint string
	run         func(context.Context, Call, In) (string, error)
}

func (f function[In]) Name() string { return f.definition.Name }

func (f function[In]) Fingerprint() string { return f.fingerprint }

func (f function[In]) List(context.Context, identity.SessionID) ([]Definition, error) {
	return []Definition{f.definition}, nil
}

func (f function[In]) Call(ctx context.Context, call Call) (Result, error) {
	var arguments In
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		return Result{}, fmt.Errorf("invalid arguments: %w", err)
	}
	text, err := f.run(ctx, call, arguments)
	return Result{Text: text}, err
}
