package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator cannot be interrupted, and references let a small schema apply
// exponentially many subschemas. So a dry run over a plan first counts what it
// would do at most, in fuel: one unit is about one subschema applied to one value.
const (
	baseFuel    = 200_000
	fuelPerByte = 2
	// maxSpread bounds the subschemas that a schema applies to a single value.
	maxSpread = 4096
)

// step is a schema, reduced to what it applies to which values.
type step struct {
	schema *jsonschema.Schema
	// cost is the fuel for its own keywords.
	cost int
	// self apply to the value itself, keys to each of its keys, items to each of its
	// items, and others to each field that is not among the properties.
	self, keys, items, others []*step
	// prefix apply to the item at their own position.
	prefix     []*step
	properties map[string]*step
	patterned  map[jsonschema.Regexp]*step
	// spread counts all that it applies to the value itself. It is zero until known,
	// and negative while being counted.
	spread int
}

type planner map[*jsonschema.Schema]*step

// planOf refuses a schema that is too costly whatever the value.
func planOf(root *jsonschema.Schema) (*step, error) {
	p := planner{}
	plan := p.step(root)
	for _, s := range slices.SortedFunc(maps.Values(p), func(x, y *step) int { return strings.Compare(x.schema.Location, y.schema.Location) }) {
		if err := s.measure(); err != nil {
			return nil, fmt.Errorf("at %q: %w", strings.TrimPrefix(s.schema.Location, location), err)
		}
	}
	return plan, nil
}

func (p planner) step(s *jsonschema.Schema) *step {
	if known := p[s]; known != nil {
		return known
	}
	next := &step{schema: s, cost: 1 + keywordSize(s)/4, properties: map[string]*step{}, patterned: map[jsonschema.Regexp]*step{}}
	p[s] = next
	next.self = p.steps(s.Ref, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas)))
	next.self = append(next.self, p.steps(slices.Collect(maps.Values(s.Dependencies))...)...)
	next.keys = p.steps(s.PropertyNames)
	next.others = p.steps(s.AdditionalProperties, s.UnevaluatedProperties)
	next.items = p.steps(s.Items2020, s.AdditionalItems, s.Contains, s.UnevaluatedItems)
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		next.prefix = p.steps(tuple)
	} else {
		next.prefix, next.items = p.steps(s.PrefixItems), append(next.items, p.steps(s.Items)...)
	}
	for name, property := range s.Properties {
		next.properties[name] = p.step(property)
	}
	for re, property := range s.PatternProperties {
		next.patterned[re] = p.step(property)
	}
	return next
}

// steps plans the schemas among the values of some keywords.
func (p planner) steps(keywords ...any) (steps []*step) {
	for _, keyword := range keywords {
		switch keyword := keyword.(type) {
		case *jsonschema.Schema:
			if keyword != nil {
				steps = append(steps, p.step(keyword))
			}
		case []*jsonschema.Schema:
			for _, s := range keyword {
				steps = append(steps, p.step(s))
			}
		}
	}
	return steps
}

func (s *step) measure() error {
	switch {
	case s.schema.DynamicRef != nil || s.schema.RecursiveRef != nil:
		return errors.New("$dynamicRef and $recursiveRef are not supported; use $ref")
	case s.spread < 0:
		return errors.New("references go round in a circle; let them recur only below a property or an item")
	case s.spread > 0:
		return nil
	}
	s.spread = -1
	spread := 1
	for _, sub := range s.self {
		if err := sub.measure(); err != nil {
			return err
		}
		if spread += sub.spread; spread > maxSpread {
			return fmt.Errorf("it applies more than %d subschemas to one value; nest fewer references in allOf, anyOf and oneOf", maxSpread)
		}
	}
	s.spread = spread
	return nil
}

// burn returns the fuel that is left after checking a value. It gives up as soon
// as that is negative.
func (s *step) burn(value any, fuel int) int {
	if fuel -= s.cost; fuel < 0 {
		return fuel
	}
	// The validator looks for a circle through all the references that led here.
	fuel = burnEach(s.self, value, fuel-s.spread/64)
	switch value := value.(type) {
	case string:
		fuel -= len(value)/256 + matchCost(s.schema.Pattern, value)
	case []any:
		fuel = s.burnItems(value, fuel)
	case map[string]any:
		fuel = s.burnFields(value, fuel)
	}
	return fuel
}

func (s *step) burnItems(items []any, fuel int) int {
	if s.schema.UniqueItems {
		fuel -= size(items)
	}
	fuel -= len(items) / 4
	for i := 0; i < len(items) && fuel >= 0; i++ {
		if i < len(s.prefix) {
			fuel = s.prefix[i].burn(items[i], fuel)
		}
		fuel = burnEach(s.items, items[i], fuel)
	}
	return fuel
}

func (s *step) burnFields(fields map[string]any, fuel int) int {
	fuel -= len(fields) / 4
	for key, field := range fields {
		if fuel = burnEach(s.keys, key, fuel); fuel < 0 {
			break
		}
		if property := s.properties[key]; property != nil {
			fuel = property.burn(field, fuel)
		} else {
			fuel = burnEach(s.others, field, fuel)
		}
		for re, property := range s.patterned {
			if fuel -= matchCost(re, key); fuel >= 0 && re.MatchString(key) {
				fuel = property.burn(field, fuel)
			}
		}
	}
	return fuel
}

func burnEach(steps []*step, value any, fuel int) int {
	for _, s := range steps {
		fuel = s.burn(value, fuel)
	}
	return fuel
}

// keywordSize counts what a schema compares each value with.
func keywordSize(s *jsonschema.Schema) int {
	n := len(s.Required)
	if s.Enum != nil {
		n += size(s.Enum.Values)
	}
	if s.Const != nil {
		n += size(*s.Const)
	}
	for _, required := range s.DependentRequired {
		n += 1 + len(required)
	}
	for _, dependency := range s.Dependencies {
		required, _ := dependency.([]string)
		n += 1 + len(required)
	}
	return n
}

// size counts the values in a document, and a long string as several.
func size(value any) int {
	n := 1
	switch value := value.(type) {
	case string:
		n += len(value) / 256
	case []any:
		for _, item := range value {
			n += size(item)
		}
	case map[string]any:
		for key, field := range value {
			n += len(key)/256 + size(field)
		}
	}
	return n
}
