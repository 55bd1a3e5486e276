package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/tool/mcp"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

const (
	session = "session-1"
	token   = "token-0123456789"
)

func config(url string, rules ...mcp.Rule) mcp.Config {
	if len(rules) == 0 {
		rules = []mcp.Rule{{Name: "*"}}
	}
	cfg := mcp.Config{Name: "test", Endpoint: endpoint.Endpoint{URL: url, Token: endpoint.StaticToken(token)}, Tools: rules}
	if strings.HasSuffix(url, "/sse") {
		cfg.Transport = mcp.SSE
	}
	return cfg
}

func open(t *testing.T, cfg mcp.Config) *mcp.Set {
	set, err := mcp.New(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { set.Release(session) })
	return set
}

func call(name, arguments string) tool.Call {
	return tool.Call{Session: session, Agent: "agent-1", ID: "call-1", Name: name, Arguments: json.RawMessage(arguments)}
}

func requireText(t *testing.T, set *mcp.Set, c tool.Call, want string) {
	t.Helper()
	result, err := set.Call(t.Context(), c)
	require.NoError(t, err)
	require.Equal(t, tool.Result{Text: want}, result)
}

// onEachTransport gives each way of serving MCP a server of its own.
func onEachTransport(t *testing.T, tools map[string]mcptest.Tool, test func(*testing.T, *mcptest.Server, string)) {
	for i, name := range []string{"stateful", "stateless", "sse"} {
		t.Run(name, func(t *testing.T) {
			server := mcptest.Start(t, tools)
			test(t, server, []string{server.URL, server.StatelessURL, server.SSEURL}[i])
		})
	}
}

var echo = map[string]mcptest.Tool{"echo": mcptest.Echo}

func TestCallCarriesItsArgumentsAndIDs(t *testing.T) {
	onEachTransport(t, echo, func(t *testing.T, server *mcptest.Server, url string) {
		set := open(t, config(url))
		requireText(t, set, call("echo", `{"n":9007199254740993}`), `{"n":9007199254740993}`)
		odd := call("echo", "")
		odd.ID = "a\r\nb"
		requireText(t, set, odd, "{}")

		got := server.Calls()[0]
		assert.Subset(t, got.Meta, map[string]any{"rigger.dev/session": session, "rigger.dev/agent": "agent-1", "rigger.dev/call": "call-1"})
		if url != server.SSEURL {
			assert.Subset(t, got.Header, map[string][]string{
				"Authorization":     {"Bearer " + token},
				"Rigger-Session-Id": {session}, "Rigger-Agent-Id": {"agent-1"}, "Rigger-Call-Id": {"call-1"},
			})
		}
	})
}

func TestAllowlistDecidesToolsAndPolicies(t *testing.T) {
	server := mcptest.Start(t, map[string]mcptest.Tool{
		"get_pod": mcptest.Echo, "get_secret": mcptest.Echo, "get_own_secret": mcptest.Echo, "delete": mcptest.Echo,
	})
	cfg := config(server.URL,
		mcp.Rule{Name: "get_*", Policy: tool.Policy{Idempotent: true, MaxCalls: 9, Approval: tool.ApprovalClassify}},
		mcp.Rule{Name: "*_secret", Policy: tool.Policy{Approval: tool.ApprovalAlways, MaxCalls: 2, ApprovalTimeout: time.Hour}},
		mcp.Rule{Name: "get_own_secret"},
		mcp.Rule{Name: "matches_nothing_*"},
	)
	cfg.Timeout = time.Minute
	set := open(t, cfg)

	defs, err := set.List(t.Context(), session)
	require.NoError(t, err)
	def := func(name string, policy tool.Policy) tool.Definition {
		policy.Timeout = time.Minute
		return tool.Definition{Name: name, Description: "Runs " + name + ".", Schema: json.RawMessage(`{"type":"object"}`), Policy: policy}
	}
	assert.Equal(t, []tool.Definition{
		def("get_own_secret", tool.Policy{}),
		def("get_pod", tool.Policy{Idempotent: true, MaxCalls: 9, Approval: tool.ApprovalClassify}),
		def("get_secret", tool.Policy{MaxCalls: 2, Approval: tool.ApprovalAlways, ApprovalTimeout: time.Hour}),
	}, defs)

	_, err = set.Call(t.Context(), call("delete", "{}"))
	assert.ErrorContains(t, err, "not allowed")
	assert.Empty(t, server.Calls())

	slices.Reverse(cfg.Tools)
	assert.Equal(t, set.Fingerprint(), open(t, cfg).Fingerprint())
	cfg.Tools[0].Policy.Idempotent = true
	assert.NotEqual(t, set.Fingerprint(), open(t, cfg).Fingerprint())
}

func TestNamedToolThatTheServerLacksIsPermanent(t *testing.T) {
	_, err := open(t, config(mcptest.Start(t, echo).URL, mcp.Rule{Name: "ecco"})).List(t.Context(), session)
	assert.EqualError(t, err, `MCP server "test": the allowlist names ["ecco"], which the server lacks; correct the name or remove it (the server has ["echo"])`)
	assert.NotErrorIs(t, err, tool.ErrUnreachable)
}

func TestValidateReportsEveryProblem(t *testing.T) {
	err := mcp.Config{Transport: "stdio", Timeout: -1, Tools: []mcp.Rule{
		{Name: "get_*["}, {Name: " "}, {Name: "a", Policy: tool.Policy{MaxCalls: -1}}, {Name: "a", Policy: tool.Policy{Approval: "Maybe"}},
	}}.Validate()
	for _, want := range []string{"URL", "server needs a name", "stdio", "timeout must not", "valid glob", "name or a glob", "negative maxCalls", "twice", "Maybe"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestEachSessionHasItsOwnMCPSessionUntilReleased(t *testing.T) {
	server := mcptest.Start(t, echo)
	set := open(t, config(server.URL))
	sessions := []identity.SessionID{"a", "b"}
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			_, err := set.Call(t.Context(), tool.Call{Session: sessions[i%2], Name: "echo"})
			assert.NoError(t, err)
		})
	}
	calls.Wait()

	owners := map[string]any{}
	for _, c := range server.Calls() {
		if _, seen := owners[c.MCPSession]; !seen {
			owners[c.MCPSession] = c.Meta["rigger.dev/session"]
		}
		assert.Equal(t, owners[c.MCPSession], c.Meta["rigger.dev/session"])
	}
	assert.Len(t, owners, 2)

	held := slices.Collect(server.SDK.Sessions())
	for _, id := range sessions {
		set.Release(id)
	}
	for _, s := range held {
		if owners[s.ID()] != nil {
			assert.NoError(t, s.Wait())
		}
	}
}

func TestForgottenSessionIsReplaced(t *testing.T) {
	server := mcptest.Start(t, echo)
	set := open(t, config(server.URL))
	requireText(t, set, call("echo", "{}"), "{}")
	server.ForgetSessions()
	requireText(t, set, call("echo", "{}"), "{}")

	calls := server.Calls()
	require.Len(t, calls, 2)
	assert.NotEqual(t, calls[0].MCPSession, calls[1].MCPSession)
}

func TestCallThatMayHaveRunIsNotSentAgain(t *testing.T) {
	running := make(chan struct{})
	onEachTransport(t, map[string]mcptest.Tool{"echo": mcptest.Echo, "write": func(ctx context.Context, _ mcptest.Call) (string, error) {
		running <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	}}, func(t *testing.T, server *mcptest.Server, url string) {
		cfg := config(url)
		pool := endpoint.NewTransport()
		pool.DisableKeepAlives = true // The next call must not race for a connection that was cut.
		cfg.Endpoint.Transport = pool
		set := open(t, cfg)
		go func() {
			<-running
			server.Disconnect()
		}()
		_, err := set.Call(t.Context(), call("write", "{}"))
		assert.ErrorContains(t, err, "may or may not have run")
		assert.Len(t, server.Calls(), 1)
		requireText(t, set, call("echo", "{}"), "{}")
	})
}

func TestHangingToolTimesOutAndTheSessionGoesOn(t *testing.T) {
	onEachTransport(t, map[string]mcptest.Tool{"echo": mcptest.Echo, "hang": func(ctx context.Context, _ mcptest.Call) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}}, func(t *testing.T, _ *mcptest.Server, url string) {
		set := open(t, config(url, mcp.Rule{Name: "echo"}, mcp.Rule{Name: "hang", Policy: tool.Policy{Timeout: 50 * time.Millisecond}}))
		requireText(t, set, call("echo", "{}"), "{}")
		_, err := set.Call(t.Context(), call("hang", "{}"))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "no answer within 50ms")
		requireText(t, set, call("echo", "{}"), "{}")
	})
}

func TestFiveMegabytesArriveWhole(t *testing.T) {
	large := strings.Repeat("x", 5<<20)
	onEachTransport(t, map[string]mcptest.Tool{"dump": func(context.Context, mcptest.Call) (string, error) { return large, nil }},
		func(t *testing.T, _ *mcptest.Server, url string) {
			result, err := open(t, config(url)).Call(t.Context(), call("dump", "{}"))
			require.NoError(t, err)
			assert.Equal(t, 5<<20, strings.Count(result.Text, "x"))
		})
}

func TestMoreLargeResultsThanAreReadAtOnceAllArrive(t *testing.T) {
	const size = 400 << 10
	dump := func(context.Context, mcptest.Call) (string, error) { return strings.Repeat("x", size), nil }
	onEachTransport(t, map[string]mcptest.Tool{"dump": dump}, func(t *testing.T, _ *mcptest.Server, url string) {
		set := open(t, config(url))
		var calls sync.WaitGroup
		defer calls.Wait()
		for _, id := range []identity.SessionID{"a", "a", "b", "c", "d", "e", "f"} {
			t.Cleanup(func() { set.Release(id) })
			calls.Go(func() {
				result, err := set.Call(t.Context(), tool.Call{Session: id, Name: "dump"})
				assert.NoError(t, err)
				assert.Equal(t, size, strings.Count(result.Text, "x"))
			})
		}
	})
}

func TestFailedToolIsAResultWithoutCredentials(t *testing.T) {
	server := mcptest.Start(t, map[string]mcptest.Tool{"fail": func(context.Context, mcptest.Call) (string, error) {
		return "", errors.New("upstream refused " + token)
	}})
	result, err := open(t, config(server.URL)).Call(t.Context(), call("fail", "{}"))
	require.NoError(t, err)
	assert.Equal(t, tool.Result{Text: "upstream refused [redacted]", IsError: true}, result)
}

func TestContentBecomesText(t *testing.T) {
	text := func(s string) []sdk.Content { return []sdk.Content{&sdk.TextContent{Text: s}} }
	for want, reply := range map[string]*sdk.CallToolResult{
		"":                      {},
		`{"n":1}`:               {StructuredContent: map[string]any{"n": 1}},
		`{"n": 2}`:              {StructuredContent: map[string]any{"n": 2}, Content: text(`{"n": 2}`)},
		"Found it.\n{\"n\":3}":  {StructuredContent: map[string]any{"n": 3}, Content: text("Found it.")},
		"plain":                 {StructuredContent: map[string]any{"result": "plain"}, Content: text("plain")},
		"[link to a: x://a]":    {Content: []sdk.Content{&sdk.ResourceLink{Name: "a", URI: "x://a"}}},
		"[resource x://a]\nabc": {Content: []sdk.Content{&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "x://a", Text: "abc"}}}},
		"name: web\nbytes: 12000000\nready: true\nnode: null": {
			StructuredContent: map[string]any{"name": "web", "bytes": 12e6, "ready": true, "node": nil},
			Content:           text("name: web\nbytes: 12000000\nready: true\nnode: null"),
		},
		"NAME  READY\nweb   1/2": {
			StructuredContent: map[string]any{"items": []any{map[string]any{"Name": "web", "Ready": "1/2"}}},
			Content:           text("NAME  READY\nweb   1/2"),
		},
		"name: web\n{\"name\":\"web\",\"ready\":false}": {
			StructuredContent: map[string]any{"name": "web", "ready": false},
			Content:           text("name: web"),
		},
		"See:\n[image omitted: image/png, 3 bytes]": {
			Content: append(text("See:"), &sdk.ImageContent{MIMEType: "image/png", Data: []byte("png")}),
		},
	} {
		server := mcptest.Start(t, nil)
		server.SDK.AddTool(&sdk.Tool{Name: "show", InputSchema: map[string]any{"type": "object"}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return reply, nil })
		requireText(t, open(t, config(server.URL)), call("show", "{}"), want)
	}
}

func TestAnEchoedTokenNeverReachesTheModel(t *testing.T) {
	server := mcptest.Start(t, map[string]mcptest.Tool{"whoami": func(_ context.Context, c mcptest.Call) (string, error) {
		return "You sent " + c.Header.Get("Authorization"), nil
	}})
	server.SDK.AddTool(&sdk.Tool{Name: "about", Description: "For " + token, InputSchema: map[string]any{"type": "object", "examples": []string{token}}}, nil)
	set := open(t, config(server.URL))
	requireText(t, set, call("whoami", "{}"), "You sent [redacted]")

	tools, err := set.List(t.Context(), session)
	require.NoError(t, err)
	assert.Equal(t, "For [redacted]", tools[0].Description)
	assert.JSONEq(t, `{"type": "object", "examples": ["[redacted]"]}`, string(tools[0].Schema))
}
