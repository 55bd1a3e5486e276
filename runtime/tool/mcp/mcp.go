// Package mcp offers the tools of a remote Model Context Protocol server.
package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Set is the allowed tools of one server. Each session has an MCP session of
// its own, so that a stateful server keeps runs apart.
type Set struct {
	name      string
	endpoint  endpoint.Endpoint
	transport Transport
	allowed   allowlist
	http      http.RoundTripper
	bulk      bulk.Queue

	mu          sync.Mutex
	connections map[identity.SessionID]*connection
}

var (
	_ tool.Set           = (*Set)(nil)
	_ tool.Releaser      = (*Set)(nil)
	_ tool.Fingerprinter = (*Set)(nil)
)

// New checks the Config and returns a Set. It does not reach the server yet.
func New(cfg Config) (*Set, error) {
	if err := cfg.Validate(); err != nil {
		return nil, fmt.Errorf("MCP server %q: %w", cfg.Name, err)
	}
	return &Set{
		name:        cfg.Name,
		endpoint:    cfg.Endpoint,
		transport:   cmp.Or(cfg.Transport, StreamableHTTP),
		allowed:     allowlist{rules: slices.Clone(cfg.Tools), timeout: cmp.Or(cfg.Timeout, tool.DefaultTimeout)},
		http:        cfg.Endpoint.Client().Transport,
		bulk:        bulk.NewQueue(),
		connections: map[identity.SessionID]*connection{},
	}, nil
}

// Name implements tool.Set.
func (s *Set) Name() string { return s.name }

// Fingerprint covers the server's address and the allowlist, in any order.
func (s *Set) Fingerprint() string {
	rules := slices.SortedFunc(slices.Values(s.allowed.rules), func(a, b Rule) int { return cmp.Compare(a.Name, b.Name) })
	summary, _ := json.Marshal([]any{s.endpoint.URL, s.transport, s.allowed.timeout, rules}) // Plain data always marshals.
	return fmt.Sprintf("%x", sha256.Sum256(summary))
}

// List returns the allowed tools, sorted by name, as the server listed them when
// the session connected. It fails if the server lacks one that a Rule names.
func (s *Set) List(ctx context.Context, session identity.SessionID) ([]tool.Definition, error) {
	conn, err := s.connect(ctx, session)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	if err := conn.catalog.check(s.allowed); err != nil {
		// A later List should see the server as it is by then.
		s.drop(session, conn)
		return nil, s.explain(ctx, err)
	}
	return slices.Clone(conn.catalog.tools), nil
}

// Call runs a tool. It sends the call a second time, in a new MCP session, only
// if the old session is gone and the server provably did not take the call.
func (s *Set) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	policy, allowed := s.allowed.policy(call.Name)
	if !allowed {
		return tool.Result{}, s.explain(ctx, fmt.Errorf("tool %q is not allowed", call.Name))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, policy.Timeout, noAnswer(policy.Timeout))
	defer cancel()

	result, stale, err := s.attempt(ctx, call)
	if stale {
		result, _, err = s.attempt(ctx, call)
	}
	if err != nil {
		return tool.Result{}, s.explain(ctx, err)
	}
	if result.IsError {
		result.Text = s.endpoint.Redact(ctx, result.Text)
	} else {
		result.Text = s.endpoint.Redactor(ctx).Hide(result.Text)
	}
	return result, nil
}

// attempt reports as stale a call that did not run because its session is gone.
func (s *Set) attempt(ctx context.Context, call tool.Call) (result tool.Result, stale bool, err error) {
	conn, err := s.connect(ctx, call.Session)
	if err != nil {
		return tool.Result{}, false, fmt.Errorf("the call was not sent: %w", err)
	}
	result, stale, err = conn.call(s.bulk.Join(ctx), call)
	if stale {
		s.drop(call.Session, conn)
	}
	return result, stale, err
}

// Release ends the MCP session in the background.
func (s *Set) Release(session identity.SessionID) {
	s.mu.Lock()
	conn := s.connections[session]
	s.mu.Unlock()
	if conn != nil {
		s.drop(session, conn)
	}
}

// connect returns the session's connection once it is open. The agents of a
// session share one handshake, which none of them can abort for the others.
func (s *Set) connect(ctx context.Context, session identity.SessionID) (*connection, error) {
	s.mu.Lock()
	if ctx.Err() != nil {
		// The session may have been released, and would not be again.
		s.mu.Unlock()
		return nil, context.Cause(ctx)
	}
	conn := s.connections[session]
	if conn == nil || conn.life.Err() != nil {
		conn = s.open(session)
		s.connections[session] = conn
	}
	s.mu.Unlock()
	return conn, conn.await(ctx)
}

func (s *Set) drop(session identity.SessionID, conn *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections[session] == conn {
		delete(s.connections, session)
		go conn.close()
	}
}

func (s *Set) explain(ctx context.Context, err error) error {
	return s.endpoint.RedactError(ctx, fmt.Errorf("MCP server %q: %w", s.name, err))
}
