package mcp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Transport is the way in which MCP messages travel over HTTP.
type Transport string

const (
	// StreamableHTTP is the current transport, and the default.
	StreamableHTTP Transport = "StreamableHTTP"
	// SSE is the transport of protocol version 2024-11-05.
	SSE Transport = "SSE"
)

// Config describes one MCP server and what may be called on it.
type Config struct {
	// Name is unique among the tool sets of a Loop.
	Name      string
	Endpoint  endpoint.Endpoint
	Transport Transport
	// Timeout bounds a call whose Rule sets none. Zero is tool.DefaultTimeout.
	Timeout time.Duration
	// Tools is the allowlist.
	Tools []Rule
}

// Rule allows the tools that it matches. A Rule that names a tool exactly wins
// over globs. Where only globs match, the strictest of each setting holds.
type Rule struct {
	// Name is a tool's name, or a glob with *, ? and [a-z].
	Name   string
	Policy tool.Policy
}

// Validate reports everything that is wrong with the Config.
func (c Config) Validate() error {
	errs := []error{endpoint.ValidateURL(c.Endpoint.URL)}
	if strings.TrimSpace(c.Name) == "" {
		errs = append(errs, errors.New("the server needs a name"))
	}
	if c.Transport != "" && c.Transport != StreamableHTTP && c.Transport != SSE {
		errs = append(errs, fmt.Errorf("transport %q must be %s or %s", c.Transport, StreamableHTTP, SSE))
	}
	if c.Timeout < 0 {
		errs = append(errs, errors.New("the timeout must not be negative"))
	}
	if len(c.Tools) == 0 {
		errs = append(errs, errors.New(`no tool is allowed; list some, or "*" for all`))
	}
	seen := make(map[string]bool, len(c.Tools))
	for _, rule := range c.Tools {
		if seen[rule.Name] {
			errs = append(errs, fmt.Errorf("tool %q is listed twice; keep one entry", rule.Name))
		}
		seen[rule.Name] = true
		errs = append(errs, ValidatePattern(rule.Name))
		if err := rule.Policy.Validate(); err != nil {
			errs = append(errs, fmt.Errorf("tool %q: %w", rule.Name, err))
		}
	}
	return errors.Join(errs...)
}
