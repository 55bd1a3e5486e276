package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/identity"
)

// The ids of a call travel in _meta for servers, and as headers for gateways.
const (
	metaSession = "rigger.dev/session"
	metaAgent   = "rigger.dev/agent"
	metaCall    = "rigger.dev/call"

	headerSession = "Rigger-Session-Id"
	headerAgent   = "Rigger-Agent-Id"
	headerCall    = "Rigger-Call-Id"
)

// exchange follows the HTTP requests of one call or handshake. The SDK's errors
// do not tell whether a request left, or how the server turned it down.
type exchange struct {
	agent identity.AgentID
	call  string
	// shared marks a call, whose connection others are using too.
	shared bool
	// abort gives up at once, where the SDK would fetch an oversized answer again.
	abort context.CancelCauseFunc

	received atomic.Int64
	// last is nil until a request has been tried.
	last atomic.Pointer[outcome]
}

// outcome is how a request ended. Its error is nil if the server accepted it.
type outcome struct{ err error }

type exchangeKey struct{}

func (e *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

// errOneRequest has the code by which the SDK knows that only one request has
// failed. Otherwise it closes the connection, and the other calls' results are lost.
var errOneRequest = &jsonrpc.Error{Code: -32005, Message: "the request failed"}

// observer adds the ids to the requests of one session and reports on them.
type observer struct {
	next    http.RoundTripper
	session identity.SessionID
	legacy  bool
}

func (o *observer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	setID(req.Header, headerSession, string(o.session))
	ex, ok := req.Context().Value(exchangeKey{}).(*exchange)
	if !ok || req.Method == http.MethodDelete {
		return o.next.RoundTrip(req)
	}
	setID(req.Header, headerAgent, string(ex.agent))
	setID(req.Header, headerCall, ex.call)

	resp, err := o.next.RoundTrip(req)
	result := &outcome{err: err}
	if err == nil {
		result.err = o.rejection(req, resp)
		resp.Body = &observedBody{ReadCloser: resp.Body, exchange: ex}
	}
	// A GET that resumes an answer says nothing on whether the call was taken.
	if req.Method == http.MethodPost || o.legacy {
		ex.last.Store(result)
	}
	if result.err != nil && ex.shared && req.Method == http.MethodPost {
		if err == nil {
			_ = resp.Body.Close()
		}
		return nil, fmt.Errorf("%w: %w", errOneRequest, result.err)
	}
	return resp, err
}

// setID leaves printable ASCII as it is, and encodes what a header cannot hold.
func setID(header http.Header, name, id string) {
	if id != "" {
		header.Set(name, mime.QEncoding.Encode("utf-8", id))
	}
}

// rejection describes a response that cannot hold an answer.
func (o *observer) rejection(req *http.Request, resp *http.Response) error {
	if resp.StatusCode/100 == 2 {
		if resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
			return fmt.Errorf("%w: the URL serves a web page; check its path", endpoint.ErrRefused)
		}
		return nil
	}
	// The endpoint has shortened and redacted the body, and holds it in memory.
	body, _ := io.ReadAll(resp.Body)
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return &statusError{
		code:      resp.StatusCode,
		body:      string(bytes.TrimSpace(body)),
		inSession: req.Header.Get("Mcp-Session-Id") != "" || (o.legacy && req.Method == http.MethodPost),
	}
}

type observedBody struct {
	io.ReadCloser
	exchange *exchange
}

func (b *observedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.exchange.received.Add(int64(n))
	if errors.Is(err, endpoint.ErrRefused) {
		b.exchange.abort(err)
	}
	return n, err
}
