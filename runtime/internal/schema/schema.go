// Package schema checks JSON text against a JSON Schema. Both come from outside,
// so it refuses whatever would take more than linear time or memory.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rigger-dev/rigger/runtime/internal/text"
)

const location = "rigger:///schema"

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	plan     *step
}

// Compile compiles a self-contained schema.
func Compile(source []byte) (*Schema, error) {
	document, err := schemaShape.parse(string(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// The default loader would let a "$ref" read this process's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(new(patterns).compile)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return nil, summarize(err)
	}
	plan, err := planOf(compiled)
	if err != nil {
		return nil, err
	}
	return &Schema{compiled, plan}, nil
}

// Canonical returns a schema's text without a byte order mark or white space, and
// with its keys in order, so that equal schemas have equal texts. Text that is not
// JSON is returned as it is, for Compile to refuse.
func Canonical(source []byte) []byte {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.TrimPrefix(source, []byte("\uFEFF"))))
	if err == nil {
		if canonical, err := text.JSON(document); err == nil {
			return canonical
		}
	}
	return slices.Clone(source)
}

// Check reports how a text falls short of the schema.
func (s *Schema) Check(text string) error {
	value, err := valueShape.parse(text)
	if err != nil {
		return err
	}
	if fuel := baseFuel + fuelPerByte*len(text); s.plan.burn(value, fuel) < 0 {
		return errors.New("checking it against the schema would take too long; make it smaller or less nested, or simplify the schema's alternatives")
	}
	return summarize(s.compiled.Validate(value))
}

// summarize lists the first few faults, as the whole tree of them can be far
// larger than the text that has them.
func summarize(err error) error {
	const listed, lineBytes = 8, 512
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	faults := appendLeaves(nil, tree)
	slices.SortStableFunc(faults, func(x, y *jsonschema.ValidationError) int {
		return slices.Compare(x.InstanceLocation, y.InstanceLocation)
	})
	var lines []string
	for _, fault := range faults[:min(len(faults), listed)] {
		lines = append(lines, text.Head(fault.Error(), lineBytes))
	}
	if more := len(faults) - listed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "; "))
}

func appendLeaves(leaves []*jsonschema.ValidationError, fault *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(fault.Causes) == 0 {
		return append(leaves, fault)
	}
	for _, cause := range fault.Causes {
		leaves = appendLeaves(leaves, cause)
	}
	return leaves
}
