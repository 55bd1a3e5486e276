package loop

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/glob"
	"github.com/rigger-dev/rigger/runtime/internal/schema"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

func (b *builder) report(kind DefinitionErrorKind, index int, name, format string, args ...any) {
	b.problems = append(b.problems, &DefinitionError{Kind: kind, Name: name, Index: index, Message: fmt.Sprintf(format, args...)})
}

func (b *builder) check() {
	if text.Blank(string(b.policy.Name)) {
		b.report(DefinitionBlankName, 0, "", "the Loop has no name; give it one")
	}
	if b.given["WithInference"] {
		if err := b.policy.Inference.Validate(); err != nil {
			b.report(DefinitionInvalidModel, 0, b.policy.Inference.Model.Name, "%v", err)
		}
	}
	b.checkDelegation()
	b.checkModes()
	b.checkRuntimes()
	b.checkToolSets()
	b.checkOutputSchema()
	b.checkLimits()
	b.checkRemote()
}

func (b *builder) checkDelegation() {
	for i, name := range b.policy.Delegates {
		if text.Blank(string(name)) {
			b.report(DefinitionBlankDelegate, i, string(name), "a delegate's name is blank; name a Loop or remove the entry")
		}
	}
	if style := b.policy.Style; style != DelegationSyncOnly && style != DelegationManaged {
		b.report(DefinitionInvalidDelegation, 0, "", "delegation style %d is unknown; use SyncOnly or Managed", style)
	}
}

func (b *builder) checkModes() {
	seen := map[string]bool{}
	for i, mode := range b.policy.Modes {
		report := func(format string, args ...any) { b.report(DefinitionInvalidMode, i, mode.Name, format, args...) }
		switch {
		case text.Blank(mode.Name):
			report("a mode has no name; give it one")
		case seen[mode.Name]:
			report("mode %q is declared twice; rename or remove one", mode.Name)
		}
		seen[mode.Name] = true
		if !reflect.ValueOf(mode.Inference).IsZero() {
			if err := mode.Inference.Validate(); err != nil {
				report("mode %q: %v", mode.Name, err)
			}
		}
		for _, pattern := range mode.Tools {
			if _, err := glob.Match(pattern, ""); err != nil || text.Blank(pattern) {
				report("mode %q lists %q; use a tool's name or a glob such as get_*", mode.Name, pattern)
			}
		}
	}
}

func (b *builder) checkRuntimes() {
	seen := map[identity.AgentName][]string{}
	for i, entry := range b.policy.Runtimes {
		report := func(format string, args ...any) { b.report(DefinitionInvalidRuntime, i, entry.Name, format, args...) }
		switch {
		case text.Blank(entry.Name):
			report("a runtime has no name; give it one")
		case slices.Contains(seen[entry.Delegate], entry.Name):
			report("runtime %q is listed twice for %q; rename or remove one", entry.Name, entry.Delegate)
		}
		seen[entry.Delegate] = append(seen[entry.Delegate], entry.Name)
		if !slices.Contains(b.policy.Delegates, entry.Delegate) {
			report("runtime %q is for %q, which is not a delegate; add it to the delegates or remove the runtime", entry.Name, entry.Delegate)
		}
		if err := entry.Inference.Validate(); err != nil {
			report("runtime %q: %v", entry.Name, err)
		}
		if slices.ContainsFunc(entry.Efforts, text.Blank) {
			report("runtime %q lists a blank effort; remove it", entry.Name)
		}
	}
}

func (b *builder) checkToolSets() {
	seen := map[string]bool{}
	for i, set := range b.sets {
		switch {
		case set == nil || text.Blank(set.Name()):
			b.report(DefinitionInvalidTools, i, "", "a source of tools has no name; give it one")
		case seen[set.Name()]:
			b.report(DefinitionInvalidTools, i, set.Name(), "two sources of tools are named %q; rename one", set.Name())
		default:
			seen[set.Name()] = true
		}
	}
}

func (b *builder) checkOutputSchema() {
	if len(b.policy.OutputSchema) == 0 {
		return
	}
	var err error
	if b.output, err = schema.Compile(b.policy.OutputSchema); err != nil {
		b.report(DefinitionInvalidOutputSchema, 0, "", "the output schema must be a self-contained JSON Schema: %v", err)
	}
}

func (b *builder) checkLimits() {
	check := func(name string, value int) {
		if value < 0 {
			b.report(DefinitionInvalidLimits, 0, name, "%s is %d; use a positive number, or 0 for the default", name, value)
		}
	}
	check("steps", b.policy.Limits.Steps)
	check("parallelToolCalls", b.policy.Limits.ParallelToolCalls)
	check("toolResultBytes", b.policy.Limits.ToolResultBytes)
}

func (b *builder) checkRemote() {
	if !b.given["WithRemote"] {
		return
	}
	p := b.policy
	if p.Remote.Agent == nil {
		b.report(DefinitionInvalidRemote, 0, "", "the remote has no agent; give it one")
	}
	if p.Remote.Timeout < 0 {
		b.report(DefinitionInvalidRemote, 0, "timeout", "the remote's timeout is negative; use a positive one, or none for the default")
	}
	native := map[string]bool{
		"instructions": p.Instructions != "",
		"model":        b.given["WithInference"],
		"delegates":    len(p.Delegates) > 0,
		"delegation":   p.Style != DelegationSyncOnly,
		"modes":        len(p.Modes) > 0,
		"runtimes":     len(p.Runtimes) > 0,
		"tools":        len(b.sets) > 0,
		"outputSchema": len(p.OutputSchema) > 0,
		"limits":       p.Limits != Limits{},
	}
	for _, part := range slices.Sorted(maps.Keys(native)) {
		if native[part] {
			b.report(DefinitionInvalidRemote, 0, part, "a remote Loop takes only a description; remove its %s", part)
		}
	}
}
