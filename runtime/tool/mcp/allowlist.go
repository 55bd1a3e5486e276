package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/runtime/internal/glob"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// ValidatePattern reports why a text cannot be the Name of a Rule.
func ValidatePattern(pattern string) error {
	if strings.TrimSpace(pattern) == "" {
		return errors.New("a tool needs a name or a glob")
	}
	if _, err := glob.Match(pattern, ""); err != nil {
		return fmt.Errorf(`%q is not a valid glob; close each [ with ], or escape it as \[`, pattern)
	}
	return nil
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

type allowlist struct {
	rules   []Rule
	timeout time.Duration
}

// policy returns a tool's Policy, with its timeout set, if the tool is allowed.
func (l allowlist) policy(name string) (policy tool.Policy, allowed bool) {
	for _, rule := range l.rules {
		if rule.Name == name && !isGlob(rule.Name) {
			policy, allowed = rule.Policy, true
			break
		}
		if matched, _ := glob.Match(rule.Name, name); matched && allowed {
			policy = strictest(policy, rule.Policy)
		} else if matched {
			policy, allowed = rule.Policy, true
		}
	}
	policy.Timeout = cmp.Or(policy.Timeout, l.timeout)
	return policy, allowed
}

// lacking returns the exactly named tools that are not among the offered ones.
func (l allowlist) lacking(offered map[string]bool) []string {
	var names []string
	for _, rule := range l.rules {
		if !isGlob(rule.Name) && !offered[rule.Name] {
			names = append(names, rule.Name)
		}
	}
	return names
}

var approvalRank = map[tool.Approval]int{tool.ApprovalNever: 0, tool.ApprovalClassify: 1, tool.ApprovalAlways: 2}

func strictest(a, b tool.Policy) tool.Policy {
	if approvalRank[b.Approval] > approvalRank[a.Approval] {
		a.Approval = b.Approval
	}
	a.Idempotent = a.Idempotent && b.Idempotent
	a.MaxCalls = tighter(a.MaxCalls, b.MaxCalls)
	a.Timeout = tighter(a.Timeout, b.Timeout)
	a.ApprovalTimeout = tighter(a.ApprovalTimeout, b.ApprovalTimeout)
	return a
}

// tighter returns the lower of two bounds, where zero is unset.
func tighter[T int | time.Duration](a, b T) T {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}
