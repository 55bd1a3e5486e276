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
// "gated", which needs an approval, "sse", which uses the older transport, and
// "catalog", whose server has as many tools as OpenAI takes.
func (l *lab) addTools(ctx context.Context) (stop func(), err error) {
	mux := http.NewServeMux()
	mux.Handle("/tool", mcp.NewStreamableHTTPHandler(serverOf(1), nil))
	mux.Handle("/catalog", mcp.NewStreamableHTTPHandler(serverOf(128), nil))
	mux.Handle("/sse", mcp.NewSSEHandler(serverOf(1), nil))
	server := httptest.NewServer(mux)

	caller := func(name, path, transport, approval string) []string {
		mcpServer := fmt.Sprintf("{name: t, url: %q, transport: %s, tools: [{name: '*', approval: %s}]}", server.URL+path, transport, approval)
		return []string{manifest("Loop", name, "instructions: "+roleCaller+", limits: {steps: 1000}, mcpServers: ["+mcpServer+"]"), l.rig(name, "", name)}
	}
	return server.Close, l.apply(ctx, slices.Concat(
		caller("tool", "/tool", "StreamableHTTP", "Never"),
		caller("gated", "/tool", "StreamableHTTP", "Always"),
		caller("sse", "/sse", "SSE", "Never"),
		caller("catalog", "/catalog", "StreamableHTTP", "Never"))...)
}

// serverOf has "read" among this many tools. The others take a kilobyte each to describe.
func serverOf(tools int) func(*http.Request) *mcp.Server {
	type arguments struct {
		Bytes     int               `json:"bytes" jsonschema:"How much to read."`
		Namespace string            `json:"namespace,omitempty" jsonschema:"The namespace to look in. By default it is that of the caller."`
		Kinds     []string          `json:"kinds,omitempty" jsonschema:"The kinds of object to include, such as Pod or Deployment."`
		Labels    map[string]string `json:"labels,omitempty" jsonschema:"Labels that each object must have."`
	}
	read := func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: prose(in.Bytes)}}}, nil, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read"}, read)
	for i := range tools - 1 {
		mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprint("other_", i), Description: prose(500)}, read)
	}
	return func(*http.Request) *mcp.Server { return server }
}
