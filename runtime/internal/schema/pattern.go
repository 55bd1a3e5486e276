package schema

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 4096
	// maxPatternSize is for all of a schema's patterns, with repeats written out.
	maxPatternSize = 100_000
)

// pattern is a regular expression that knows the size of its program.
type pattern struct {
	*regexp.Regexp
	size int
}

// patterns compiles those of one schema.
type patterns struct {
	compiled map[string]*pattern
	size     int
}

func (p *patterns) compile(source string) (jsonschema.Regexp, error) {
	if known := p.compiled[source]; known != nil {
		return known, nil
	}
	if len(source) > maxPatternBytes || p.size > maxPatternSize {
		return nil, errLargePatterns
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := programSize(parsed)
	if p.size += size + classSize(parsed); p.size > maxPatternSize {
		return nil, errLargePatterns
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	if p.compiled == nil {
		p.compiled = map[string]*pattern{}
	}
	p.compiled[source] = &pattern{compiled, size}
	return p.compiled[source], nil
}

var errLargePatterns = fmt.Errorf("a pattern may have %d bytes, and all together %d elements with their repeats written out; use maxLength in place of long repeats", maxPatternBytes, maxPatternSize)

func programSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += programSize(sub) * max(1, re.Min, re.Max)
	}
	return size
}

// classSize weighs classes such as \pL, which are short to write and large to hold.
func classSize(re *syntax.Regexp) int {
	size := len(re.Rune) / 8
	for _, sub := range re.Sub {
		size += classSize(sub)
	}
	return size
}

// matchCost is the fuel for matching a text, at worst.
func matchCost(re jsonschema.Regexp, text string) int {
	if p, ok := re.(*pattern); ok {
		return 1 + p.size*len(text)/256
	}
	return 0
}
