package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/revision"
	"github.com/rigger-dev/rigger/runtime/internal/schema"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// Func makes a Set of one tool out of a plain function. The tool's Schema, if
// empty, is derived from the struct In, whose `jsonschema` tags describe its fields.
// The runtime checks each call's arguments against it.
func Func[In any](definition Definition, run func(ctx context.Context, call Call, arguments In) (string, error)) (Set, error) {
	f := function[In]{definition: definition, run: run}
	if err := f.freeze(); err != nil {
		return nil, fmt.Errorf("define tool %q: %w", definition.Name, err)
	}
	return f, nil
}

func (f *function[In]) freeze() (err error) {
	d := &f.definition
	if text.Blank(d.Name) || f.run == nil {
		return errors.New("it needs a name and a function")
	}
	if err := d.Policy.Validate(); err != nil {
		return err
	}
	if len(d.Schema) == 0 {
		if d.Schema, err = schemaFor[In](); err != nil {
			return err
		}
	}
	// The copy keeps its order of keys, which guides a model.
	d.Schema = slices.Clone(d.Schema)
	// Unlike a server, a function has no checks of its own to fall back on.
	if _, err := schema.Compile(d.Schema); err != nil {
		return fmt.Errorf("its schema is invalid: %w", err)
	}
	f.fingerprint, err = revision.Of([]any{d.Description, d.Schema, d.Policy})
	return err
}

func schemaFor[In any]() (json.RawMessage, error) {
	derived, err := jsonschema.For[In](nil)
	if err != nil {
		return nil, fmt.Errorf("derive its schema: %w", err)
	}
	if derived.Type != "object" && !slices.Contains(derived.Types, "object") {
		return nil, fmt.Errorf("its arguments are a %s, and models send an object; use a struct", reflect.TypeFor[In]())
	}
	return json.Marshal(derived)
}

type function[In any] struct {
	definition  Definition
	fingerprint string
	run         func(context.Context, Call, In) (string, error)
}

func (f function[In]) Name() string { return f.definition.Name }

func (f function[In]) Fingerprint() string { return f.fingerprint }

func (f function[In]) List(context.Context, identity.SessionID) ([]Definition, error) {
	definition := f.definition
	definition.Schema = slices.Clone(definition.Schema)
	return []Definition{definition}, nil
}

func (f function[In]) Call(ctx context.Context, call Call) (Result, error) {
	var arguments In
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		return Result{}, fmt.Errorf("invalid arguments: %w", err)
	}
	answer, err := f.run(ctx, call, arguments)
	return Result{Text: answer}, err
}
