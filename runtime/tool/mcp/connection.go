package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	// openTimeout bounds the handshake and the listing together.
	openTimeout = 30 * time.Second
	// drainTime lets a stream that has answered reach its end, since cutting it
	// off would cost its TCP connection.
	drainTime = time.Second
	// lastHandshakeVersion is the newest protocol version that SSE can carry.
	lastHandshakeVersion = "2025-11-25"
	// maxEventBytes lies above the endpoint's own bound, whose error is clearer.
	maxEventBytes = 2 * endpoint.MaxResponseBytes
)

// client offers servers nothing: no roots, sampling or elicitation.
var client = sdk.NewClient(&sdk.Implementation{Name: "rigger", Version: "v1alpha1"}, &sdk.ClientOptions{
	Capabilities:   &sdk.ClientCapabilities{},
	MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
})

// connection is one MCP session.
type connection struct {
	// life ends, with the reason, when the connection is of no more use.
	life context.Context
	end  context.CancelCauseFunc
	// stream reads the handshake and, on SSE, every answer.
	stream *bulk.Reader

	// ready is closed once session and catalog are set. It stays open on failure.
	ready   chan struct{}
	session *sdk.ClientSession
	catalog catalog
}

// open starts to connect in the background.
func (s *Set) open(session identity.SessionID) *connection {
	conn := &connection{ready: make(chan struct{})}
	conn.life, conn.end = context.WithCancelCause(context.Background())
	ctx := s.bulk.Join(conn.life)
	conn.stream = bulk.ReaderOf(ctx)
	go func() {
		limit := min(s.allowed.timeout, openTimeout)
		// A server that hangs has had its time, so this is not tried again.
		timer := time.AfterFunc(limit, func() { conn.end(noAnswer(limit)) })
		ex := &exchange{abort: conn.end}
		err := s.handshake(ex.attach(ctx), conn, session, ex)
		conn.stream.Digested()
		timer.Stop()
		if err != nil {
			conn.end(ex.openError(err))
		} else {
			close(conn.ready)
		}
		if conn.session != nil {
			context.AfterFunc(conn.life, func() { _ = conn.session.Close() })
		}
	}()
	return conn
}

// handshake also lists the tools. Even a restored session needs that, as the SDK
// takes from the listing which arguments a server wants as headers.
func (s *Set) handshake(ctx context.Context, conn *connection, session identity.SessionID, ex *exchange) (err error) {
	defer contain(&err)
	httpClient := &http.Client{Transport: &observer{next: s.http, session: session, legacy: s.transport == SSE}}
	skipDiscovery := &sdk.ClientSessionOptions{ProtocolVersion: lastHandshakeVersion}
	if s.transport == SSE {
		conn.session, err = client.Connect(ctx,
			&sdk.SSEClientTransport{Endpoint: s.endpoint.URL, HTTPClient: httpClient, MaxEventSize: maxEventBytes}, skipDiscovery)
	} else {
		transport := &sdk.StreamableClientTransport{Endpoint: s.endpoint.URL, HTTPClient: httpClient, MaxEventSize: maxEventBytes, DisableStandaloneSSE: true}
		// An older server's answer to the discovery can be so odd that the SDK hangs up.
		if conn.session, err = client.Connect(ctx, transport, nil); errors.Is(err, sdk.ErrConnectionClosed) {
			conn.session, err = client.Connect(ctx, transport, skipDiscovery)
		}
	}
	if err != nil {
		return err
	}
	conn.catalog, err = s.readCatalog(ctx, conn.session, ex)
	return err
}

func (c *connection) await(ctx context.Context) error {
	select {
	case <-c.ready:
		return nil
	case <-c.life.Done():
		if c.opened() {
			return nil // A call will find it stale, and take the next connection.
		}
		return context.Cause(c.life)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", tool.ErrUnreachable, context.Cause(ctx))
	}
}

func (c *connection) opened() bool {
	select {
	case <-c.ready:
		return true
	default:
		return false
	}
}

// close lets the calls in flight finish first.
func (c *connection) close() {
	if c.opened() {
		_ = c.session.Close()
	}
	c.end(fmt.Errorf("%w: the session was closed", tool.ErrUnreachable))
}

// call reports as stale a call that did not run because the session is gone.
func (c *connection) call(ctx context.Context, call tool.Call) (result tool.Result, stale bool, err error) {
	defer contain(&err)
	defer c.stream.Digested()
	wire, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { abort(context.Cause(ctx)) })
	defer func() {
		stop()
		time.AfterFunc(drainTime, func() { abort(nil) })
	}()

	params := &sdk.CallToolParams{Name: call.Name, Meta: sdk.Meta{
		metaSession: call.Session, metaAgent: call.Agent, metaCall: call.ID,
	}}
	if len(call.Arguments) > 0 {
		params.Arguments = call.Arguments
	}
	ex := &exchange{agent: call.Agent, call: call.ID, shared: true, abort: abort}
	reply, err := c.session.CallTool(ex.attach(wire), params)
	switch {
	case err == nil:
		return render(reply), false, nil
	case wire.Err() != nil:
		return tool.Result{}, false, mayHaveRun(context.Cause(wire))
	case ex.stale():
		return tool.Result{}, true, ex.callError(err)
	case errors.Is(context.Cause(c.life), endpoint.ErrRefused):
		return tool.Result{}, false, mayHaveRun(context.Cause(c.life))
	default:
		return tool.Result{}, false, ex.callError(err)
	}
}

// contain turns a panic into an error. The SDK trusts parts of a reply not to be
// null, and one tenant's server must not end the process.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%w: the reply is malformed: %v", endpoint.ErrRefused, r)
	}
}
