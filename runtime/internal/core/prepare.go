package core

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/internal/text"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Listing is what one tool set offers.
type Listing struct {
	Set   string
	Tools []tool.Definition
}

// prepare freezes an agent's prompt and tools, once it has listed them.
func (b *Batch) prepare(a *state.Agent) {
	if sets := b.loop(a).ToolSets(); len(sets) > 0 {
		b.begin(b.emit(a, event.ToolsRequested{}), a, ListTools{Sets: sets})
	} else {
		b.freeze(a, nil)
	}
}

// ToolsListed takes the result of a ListTools.
func (b *Batch) ToolsListed(id int64, listings []Listing, err error) {
	switch op, wanted := b.s.Ops[id]; {
	case !wanted:
	case err == nil:
		b.freeze(op.Agent, listings)
	case !b.retry(op.Agent, nil, err, errors.Is(err, tool.ErrUnreachable), 0):
		a := op.Agent
		b.failTurn(a, event.ReasonToolUnavailable, fmt.Sprintf("the tools of %s cannot be listed%s: %v", a.Start.Loop, afterAttempts(a.Turn.Attempts), err))
	}
	b.settle()
}

func (b *Batch) freeze(a *state.Agent, listings []Listing) {
	definition := b.loop(a)
	mode, _ := definition.Mode(a.Start.Mode)
	prompt := []string{definition.Instructions(), mode.Instructions}
	if schema := definition.OutputSchema(); schema != "" {
		prompt = append(prompt, "Your final answer must be JSON alone, following this JSON Schema:\n"+schema)
	}

	var tools []event.Tool
	for _, listing := range listings {
		for _, t := range listing.Tools {
			if mode.Permits(t.Name) {
				tools = append(tools, event.Tool{
					ToolSpec: inference.ToolSpec{Description: text.Valid(t.Description), Schema: objectSchema(t.Schema)},
					Origin:   event.ToolOrigin{Set: listing.Set, Name: text.Valid(t.Name)},
					Policy:   t.Policy,
				})
			}
		}
	}
	nameTools(tools)
	b.emit(a, event.AgentPrepared{
		System: text.Valid(strings.Join(slices.DeleteFunc(prompt, text.Blank), "\n\n")),
		Tools:  slices.Concat(b.delegationTools(a), tools),
	})
}

// objectSchema gives a schema the type and properties that strict providers demand.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(text.Valid(string(schema))), &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{}
	}
	fields["type"] = json.RawMessage(`"object"`)
	if !bytes.HasPrefix(fields["properties"], []byte("{")) {
		fields["properties"] = json.RawMessage(`{}`)
	}
	if mended := encode(fields); mended != string(schema) {
		return json.RawMessage(mended)
	}
	return schema // One copy serves the set and every agent.
}

// nameTools gives each tool a distinct name that every provider accepts. A name
// that several sets share is prefixed with the set's.
func nameTools(tools []event.Tool) {
	taken := map[string]bool{}
	owners := map[string]string{}
	shared := map[string]bool{}
	for name := range operations {
		taken[name], shared[name] = true, true
	}
	for _, t := range tools {
		name := strictName(t.Origin.Name)
		owners[name] = cmp.Or(owners[name], t.Origin.Set)
		shared[name] = shared[name] || owners[name] != t.Origin.Set
	}
	for i, t := range tools {
		base := strictName(t.Origin.Name)
		if shared[base] {
			base = strictName(t.Origin.Set + "_" + t.Origin.Name)
		}
		name := base
		for n := 2; taken[name]; n++ {
			suffix := "_" + strconv.Itoa(n)
			name = text.Head(base, maxToolName-len(suffix)) + suffix
		}
		tools[i].Name, taken[name] = name, true
	}
}

const maxToolName = 64

var (
	notInName  = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
	startsName = regexp.MustCompile(`^[a-zA-Z_]`)
)

func strictName(name string) string {
	name = notInName.ReplaceAllString(name, "_")
	if !startsName.MatchString(name) {
		name = "_" + name
	}
	return text.Head(name, maxToolName)
}
