// Package mcptest runs an MCP server on loopback, built on the official SDK.
package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Tool answers a call. An error becomes a failed result.
type Tool func(ctx context.Context, call Call) (string, error)

// Call is a tool call as the server received it.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	Meta      map[string]any
	// Header is nil on the legacy transport.
	Header http.Header
	// MCPSession is empty unless the server is stateful and streamable.
	MCPSession string
}

// Server serves the same tools in three ways.
type Server struct {
	// URL is streamable HTTP with sessions.
	URL string
	// StatelessURL is streamable HTTP without them.
	StatelessURL string
	// SSEURL is the legacy transport.
	SSEURL string
	// SDK takes tools that need more than a Tool can do.
	SDK *sdk.Server

	http  *httptest.Server
	mu    sync.Mutex
	calls []Call
}

// Start runs a server until the test ends. Its tools accept any object.
func Start(t testing.TB, tools map[string]Tool) *Server {
	s := &Server{SDK: sdk.NewServer(&sdk.Implementation{Name: "mcptest", Version: "1"}, nil)}
	for name, run := range tools {
		s.SDK.AddTool(&sdk.Tool{Name: name, Description: "Runs " + name + ".", InputSchema: map[string]any{"type": "object"}}, s.handler(t, run))
	}
	server := func(*http.Request) *sdk.Server { return s.SDK }
	mux := http.NewServeMux()
	mux.Handle("/mcp", sdk.NewStreamableHTTPHandler(server, nil))
	mux.Handle("/stateless", sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{Stateless: true}))
	mux.Handle("/sse", sdk.NewSSEHandler(server, nil))
	s.http = httptest.NewServer(mux)
	s.URL, s.StatelessURL, s.SSEURL = s.http.URL+"/mcp", s.http.URL+"/stateless", s.http.URL+"/sse"
	t.Cleanup(func() {
		// With the listener closed first, no new stream can hold up Close.
		_ = s.http.Listener.Close()
		s.Disconnect()
		s.ForgetSessions()
		s.http.Close()
	})
	return s
}

// Echo is a Tool that answers with its arguments.
func Echo(_ context.Context, call Call) (string, error) { return string(call.Arguments), nil }

// Calls returns the calls that have reached a Tool, in order.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// ForgetSessions ends every MCP session, once its calls in flight have ended.
func (s *Server) ForgetSessions() {
	for session := range s.SDK.Sessions() {
		_ = session.Close()
	}
}

// Disconnect cuts every open connection.
func (s *Server) Disconnect() { s.http.CloseClientConnections() }

func (s *Server) handler(t testing.TB, run Tool) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(t.Context(), cancel)()

		call := Call{Tool: req.Params.Name, Arguments: req.Params.Arguments, Meta: req.Params.Meta, MCPSession: req.Session.ID()}
		if req.Extra != nil {
			call.Header = req.Extra.Header
		}
		s.mu.Lock()
		s.calls = append(s.calls, call)
		s.mu.Unlock()

		text, err := run(ctx, call)
		if err != nil {
			text = err.Error()
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil
	}
}
