package mcp_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// responder answers the JSON-RPC request with the given id.
type responder func(w http.ResponseWriter, r *http.Request, id string)

func result(body string) responder {
	return func(w http.ResponseWriter, _ *http.Request, id string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, body)
	}
}

func status(code int, body string) responder {
	return func(w http.ResponseWriter, _ *http.Request, _ string) { http.Error(w, body, code) }
}

// flood starts an answer and then sends 100 MB of it.
func flood(contentType, start string) responder {
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, start)
		megabyte := strings.Repeat("x", 1<<20)
		for range 100 {
			if _, err := io.WriteString(w, megabyte); err != nil {
				return
			}
		}
	}
}

// badServer speaks just enough MCP to reach the method that it gets wrong.
func badServer(t *testing.T, method string, bad responder) string {
	methods := map[string]responder{
		"server/discover": status(http.StatusBadRequest, ""),
		"initialize":      result(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bad","version":"1"}}`),
		"tools/list":      result(`{"tools":[{"name":"echo"}]}`),
	}
	methods[method] = bad
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			ID     json.RawMessage
			Method string
		}
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &req) != nil || methods[req.Method] == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Mcp-Session-Id", "s1")
		methods[req.Method](w, r, string(req.ID))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestListTellsPassingFaultsFromLastingOnes(t *testing.T) {
	page := func(description string) responder {
		return result(`{"tools":[{"name":"echo","description":"` + description + `"}],"nextCursor":"more"}`)
	}
	for want, tc := range map[string]struct {
		method string
		bad    responder
		passes bool
	}{
		"HTTP 503":                {"initialize", status(503, ""), true},
		"HTTP 429":                {"tools/list", status(429, ""), true},
		"EOF":                     {"initialize", func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) }, true},
		`"bad [redacted]"; check`: {"initialize", status(401, "bad "+token), false},
		"path and the transport":  {"initialize", status(405, ""), false},
		"serves a web page":       {"initialize", func(w http.ResponseWriter, _ *http.Request, _ string) { fmt.Fprint(w, "<html>") }, false},
		"more than 100 pages":     {"tools/list", page(""), false},
		"list of tools is larger": {"tools/list", page(strings.Repeat("x", 1<<20)), false},
		"response is larger":      {"tools/list", flood("application/json", `{"result":"`), false},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := open(t, config(badServer(t, tc.method, tc.bad))).List(t.Context(), session)
			require.ErrorContains(t, err, want)
			assert.Equal(t, tc.passes, errors.Is(err, tool.ErrUnreachable), err)
		})
	}
}

func TestHangingHandshakeFailsWithinOneTimeout(t *testing.T) {
	cfg := config(badServer(t, "initialize", func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() }))
	cfg.Timeout = 50 * time.Millisecond
	_, err := open(t, cfg).List(t.Context(), session)
	require.ErrorContains(t, err, "no answer within 50ms")
	assert.NotErrorIs(t, err, tool.ErrUnreachable)
}

func TestServerThatIsDownIsTriedAgainLater(t *testing.T) {
	var up atomic.Bool
	pool := endpoint.NewTransport()
	dial := pool.DialContext
	pool.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !up.Load() {
			return nil, errors.New("connection refused")
		}
		return dial(ctx, network, address)
	}
	cfg := config(badServer(t, "tools/call", result(`{"content":[]}`)))
	cfg.Endpoint.Transport = pool
	set := open(t, cfg)

	_, err := set.List(t.Context(), session)
	require.ErrorIs(t, err, tool.ErrUnreachable)
	_, err = set.Call(t.Context(), call("echo", "{}"))
	require.ErrorContains(t, err, "the call was not sent")
	up.Store(true)
	requireText(t, set, call("echo", "{}"), "")
}

func TestCallIsSentAgainOnlyIfItsSessionWasDisowned(t *testing.T) {
	for name, tc := range map[string]struct {
		bad   responder
		want  string
		posts int
	}{
		"404":              {status(404, ""), "was not sent", 2},
		"404 with error":   {status(404, `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"gone"}}`), "was not sent", 2},
		"400 with session": {status(400, "No valid session ID provided"), "was not sent", 2},
		"400":              {status(400, "bad arguments"), "bad arguments", 1},
		"502":              {status(502, ""), "may or may not have run", 1},
		"null in reply":    {result(`{"inputRequests":{"a":null}}`), "the reply is malformed", 1},
		"100 MB body":      {flood("application/json", `{"result":"`), "larger than 16 MiB", 1},
		"100 MB event":     {flood("text/event-stream", "id: 1\ndata:\n\ndata: "), "larger than 16 MiB", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var posts atomic.Int32
			url := badServer(t, "tools/call", func(w http.ResponseWriter, r *http.Request, id string) {
				posts.Add(1)
				tc.bad(w, r, id)
			})
			_, err := open(t, config(url)).Call(t.Context(), call("echo", "{}"))
			assert.ErrorContains(t, err, tc.want)
			assert.EqualValues(t, tc.posts, posts.Load())
		})
	}
}

func TestLegacyServerCannotSendCredentialsElsewhere(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	}))
	defer server.Close()

	_, err := open(t, config(server.URL+"/sse")).List(t.Context(), session)
	require.ErrorIs(t, err, endpoint.ErrRefused)
	assert.ErrorContains(t, err, "is not the origin")
}

func TestOversizedLegacyEventEndsOnlyThatCall(t *testing.T) {
	server := mcptest.Start(t, map[string]mcptest.Tool{"echo": mcptest.Echo, "dump": func(context.Context, mcptest.Call) (string, error) {
		return strings.Repeat("x", endpoint.MaxResponseBytes), nil
	}})
	set := open(t, config(server.SSEURL))
	_, err := set.Call(t.Context(), call("dump", "{}"))
	assert.ErrorContains(t, err, "larger than 16 MiB")
	requireText(t, set, call("echo", "{}"), "{}")
}

func TestPlainServersNeedNotKnowDiscovery(t *testing.T) {
	refuse := func(code int, id string) responder {
		return func(w http.ResponseWriter, _ *http.Request, asked string) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`, cmp.Or(id, asked))
		}
	}
	for name, discover := range map[string]responder{
		"an empty result":        result(`{}`),
		"an error":               refuse(http.StatusOK, ""),
		"an error with no id":    refuse(http.StatusBadRequest, "null"),
		"an error with a 404":    refuse(http.StatusNotFound, ""),
		"a 200 error with no id": refuse(http.StatusOK, "null"),
		"a 202":                  status(http.StatusAccepted, ""),
		"a 404":                  status(http.StatusNotFound, "no such session"),
		"a 405":                  status(http.StatusMethodNotAllowed, ""),
		"a 500":                  status(http.StatusInternalServerError, "KeyError"),
		"a dropped connection":   func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := config(badServer(t, "server/discover", discover))
			cfg.Timeout = 3 * time.Second
			tools, err := open(t, cfg).List(t.Context(), session)
			require.NoError(t, err)
			assert.Len(t, tools, 1)
		})
	}
}

func TestOneFailedCallLeavesAnotherInFlightAlone(t *testing.T) {
	for _, code := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			var writes atomic.Int32
			arrived, failed := make(chan struct{}, 2), make(chan struct{})
			set := open(t, config(badServer(t, "tools/call", func(w http.ResponseWriter, r *http.Request, id string) {
				if r.Header.Get("Rigger-Call-Id") == "bad" {
					status(code, "no")(w, r, id)
					return
				}
				writes.Add(1)
				arrived <- struct{}{}
				<-failed
				result(`{"content":[{"type":"text","text":"written"}]}`)(w, r, id)
			})))
			go func() {
				defer close(failed)
				<-arrived
				_, err := set.Call(t.Context(), tool.Call{Session: session, ID: "bad", Name: "echo"})
				assert.Error(t, err)
			}()
			requireText(t, set, call("echo", "{}"), "written")
			assert.EqualValues(t, 1, writes.Load())
		})
	}
}

// failingCall fails the request of the call whose id is "bad".
type failingCall struct{ http.RoundTripper }

func (f failingCall) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Rigger-Call-Id") == "bad" {
		return nil, errors.New("connection reset")
	}
	return f.RoundTripper.RoundTrip(req)
}

func TestOneBrokenRequestLeavesTheSessionAndItsOtherCallsAlone(t *testing.T) {
	arrived, failed := make(chan struct{}), make(chan struct{})
	write := func(context.Context, mcptest.Call) (string, error) {
		arrived <- struct{}{}
		<-failed
		return "written", nil
	}
	onEachTransport(t, map[string]mcptest.Tool{"write": write}, func(t *testing.T, server *mcptest.Server, url string) {
		cfg := config(url)
		cfg.Endpoint.Transport = failingCall{endpoint.NewTransport()}
		set := open(t, cfg)
		var handshakes atomic.Int32
		server.SDK.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
				if method == "initialize" {
					handshakes.Add(1)
				}
				return next(ctx, method, req)
			}
		})
		for range 2 {
			go func() {
				<-arrived
				_, err := set.Call(t.Context(), tool.Call{Session: session, ID: "bad", Name: "write"})
				assert.ErrorContains(t, err, "connection reset")
				failed <- struct{}{}
			}()
			requireText(t, set, call("write", "{}"), "written")
		}
		assert.LessOrEqual(t, handshakes.Load(), int32(1), "the second round should use the session of the first")
	})
}
