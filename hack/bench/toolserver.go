package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// addTools serves the MCP tool "read", and applies the Rigs "tool" and "gated"
// that call it, the second only once approved.
func (l *lab) addTools(ctx context.Context) (stop func(), err error) {
	type arguments struct {
		Bytes int `json:"bytes"`
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "read"}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: prose(in.Bytes)}}}, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))

	caller := func(name, approval string) string {
		return manifest("Loop", name, fmt.Sprintf("instructions: %s, limits: {steps: 1000}, mcpServers: [{name: t, url: %q, tools: [{name: read, approval: %s}]}]", roleCaller, server.URL, approval))
	}
	return server.Close, l.apply(ctx, caller("tool", "Never"), caller("gated", "Always"), l.rig("tool", "", "tool"), l.rig("gated", "", "gated"))
}
