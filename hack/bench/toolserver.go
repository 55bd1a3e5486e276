package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// addTools serves the MCP tool "read", and applies the Rigs that call it: "tool",
// "gated", which needs an approval, and "sse", which uses the older transport.
func (l *lab) addTools(ctx context.Context) (stop func(), err error) {
	type arguments struct {
		Bytes int `json:"bytes"`
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "read"}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: prose(in.Bytes)}}}, nil, nil
	})
	only := func(*http.Request) *mcp.Server { return tools }
	mux := http.NewServeMux()
	mux.Handle("/StreamableHTTP", mcp.NewStreamableHTTPHandler(only, nil))
	mux.Handle("/SSE", mcp.NewSSEHandler(only, nil))
	server := httptest.NewServer(mux)

	caller := func(name, transport, approval string) []string {
		mcpServer := fmt.Sprintf("{name: t, url: %q, transport: %s, tools: [{name: read, approval: %s}]}", server.URL+"/"+transport, transport, approval)
		return []string{manifest("Loop", name, "instructions: "+roleCaller+", limits: {steps: 1000}, mcpServers: ["+mcpServer+"]"), l.rig(name, "", name)}
	}
	return server.Close, l.apply(ctx, slices.Concat(
		caller("tool", "StreamableHTTP", "Never"), caller("gated", "StreamableHTTP", "Always"), caller("sse", "SSE", "Never"))...)
}
