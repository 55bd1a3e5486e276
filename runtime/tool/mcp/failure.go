package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// statusError is an HTTP error from the server.
type statusError struct {
	code      int
	body      string
	inSession bool
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.code, http.StatusText(e.code))
	if e.body != "" {
		text += fmt.Sprintf(": %.500q", e.body)
	}
	switch {
	case e.code == http.StatusUnauthorized || e.code == http.StatusForbidden:
		text += "; check the token and headers"
	case !e.inSession && (e.code == http.StatusNotFound || e.code == http.StatusMethodNotAllowed):
		text += "; check the URL's path and the transport"
	}
	return text
}

// sessionForgotten follows the specification, which asks for 404, and the many
// servers that answer 400 instead, the reference server among them.
func (e *statusError) sessionForgotten() bool {
	return e.inSession && (e.code == http.StatusNotFound ||
		(e.code == http.StatusBadRequest && strings.Contains(strings.ToLower(e.body), "session")))
}

func (e *statusError) mayPass() bool {
	return e.code >= 500 || e.code == http.StatusRequestTimeout || e.code == http.StatusTooManyRequests || e.sessionForgotten()
}

// stale reports whether a failed call provably did not run for want of a
// session: the SDK found it dead before sending, or the server disowned it.
func (e *exchange) stale() bool {
	last := e.last.Load()
	if last == nil {
		return true
	}
	status, ok := errors.AsType[*statusError](last.err)
	return ok && status.sessionForgotten()
}

// cause prefers what HTTP showed to the SDK's account of it.
func (e *exchange) cause(err error) error {
	if last := e.last.Load(); last != nil && last.err != nil {
		return last.err
	}
	return err
}

// openError marks a failed handshake as unreachable if the fault may pass.
func (e *exchange) openError(err error) error {
	err = e.cause(err)
	if errors.Is(err, endpoint.ErrRefused) || declined(err) {
		return err
	}
	return fmt.Errorf("%w: %w", tool.ErrUnreachable, err)
}

// callError tells the model whether the call may have had an effect.
func (e *exchange) callError(err error) error {
	switch err = e.cause(err); {
	case e.stale() || errors.Is(err, endpoint.ErrNotSent):
		return fmt.Errorf("the call was not sent: %w", err)
	case declined(err):
		return err
	default:
		return mayHaveRun(err)
	}
}

// declined reports whether the server understood a request and said no.
func declined(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return !status.mayPass()
	}
	rpc, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && rpc.Code != jsonrpc.CodeInternalError
}

func mayHaveRun(err error) error {
	return fmt.Errorf("%w; the call may or may not have run", err)
}

func noAnswer(limit time.Duration) error {
	return fmt.Errorf("no answer within %s: %w", limit, context.DeadlineExceeded)
}
