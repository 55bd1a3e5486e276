package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	maxPages = 100
	// maxNamesShown bounds the list of a server's tools in an error.
	maxNamesShown = 20
)

// catalog is what a server offers.
type catalog struct {
	// tools are the allowed ones, sorted so that prompts stay the same.
	tools   []tool.Definition
	offered map[string]bool
}

func (s *Set) readCatalog(ctx context.Context, session *sdk.ClientSession, ex *exchange) (catalog, error) {
	c, redactor := catalog{offered: map[string]bool{}}, s.endpoint.Redactor(ctx)
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return catalog{}, err
		}
		if ex.received.Load() > endpoint.MaxResponseBytes {
			return catalog{}, fmt.Errorf("%w: the list of tools is larger than %d MiB", endpoint.ErrRefused, endpoint.MaxResponseBytes>>20)
		}
		for _, offered := range page.Tools {
			c.add(offered, s.allowed, redactor)
		}
		if cursor = page.NextCursor; cursor == "" {
			slices.SortFunc(c.tools, func(a, b tool.Definition) int { return cmp.Compare(a.Name, b.Name) })
			return c, nil
		}
	}
	return catalog{}, fmt.Errorf("%w: the list of tools has more than %d pages", endpoint.ErrRefused, maxPages)
}

// add ignores the tool's annotations: policy is not the server's to set.
func (c *catalog) add(offered *sdk.Tool, allowed allowlist, redactor *endpoint.Redactor) {
	if offered.Name == "" || c.offered[offered.Name] {
		return
	}
	c.offered[offered.Name] = true
	policy, ok := allowed.policy(offered.Name)
	if !ok {
		return
	}
	def := tool.Definition{Name: offered.Name, Description: redactor.Hide(cmp.Or(offered.Description, offered.Title)), Policy: policy}
	if offered.InputSchema != nil {
		def.Schema, _ = json.Marshal(hideInStrings(offered.InputSchema, redactor)) // It was decoded from JSON.
	}
	c.tools = append(c.tools, def)
}

// hideInStrings edits decoded JSON, as editing its text could leave it invalid.
func hideInStrings(value any, redactor *endpoint.Redactor) any {
	switch value := value.(type) {
	case string:
		return redactor.Hide(value)
	case []any:
		for i, item := range value {
			value[i] = hideInStrings(item, redactor)
		}
	case map[string]any:
		for key, field := range value {
			value[key] = hideInStrings(field, redactor)
		}
	}
	return value
}

// check fails if the server lacks a tool that the allowlist names.
func (c *catalog) check(allowed allowlist) error {
	lacking := allowed.lacking(c.offered)
	if len(lacking) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(c.offered))
	if len(names) > maxNamesShown {
		names = append(names[:maxNamesShown], "...")
	}
	return fmt.Errorf("the allowlist names %q, which the server lacks; correct the name or remove it (the server has %.128q)", lacking, names)
}
