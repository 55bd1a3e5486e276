// Package run attends a Session to its end: it shows progress, asks for
// approvals and holds a conversation, alike for a local run and a cluster's.
package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Session is one that runs in a cluster or in this process.
type Session interface {
	// Watch yields the Session as it is, and then after each change or burst of
	// changes. An error is the last thing yielded.
	Watch(ctx context.Context) iter.Seq2[tree.Snapshot, error]
	// Steer returns once the control is stored.
	Steer(ctx context.Context, c control.Control) error
	// Answer returns an agent's latest answer or, for "", the Session's. If only
	// its start can be had, that comes with ErrCut.
	Answer(ctx context.Context, agent identity.AgentID) (string, error)
}

var (
	// ErrCut comes with an answer that is not whole.
	ErrCut = errors.New("the answer is cut")
	// ErrDeleted reports that the Session went while it was watched.
	ErrDeleted = errors.New("the Session was deleted")
	// ErrUnattended reports an approval that nobody is there to decide.
	ErrUnattended = errors.New("a tool call needs approval, and there is no terminal to ask at")
)

// Mismatch refuses to reattach to a Session that was started for other work,
// whose answer would pass for the answer to this. An empty input matches any.
func Mismatch(name, rig, input, wantRig, wantInput string) error {
	switch {
	case rig != wantRig:
		return fmt.Errorf("Session %q exists, and runs Rig %q; choose another --name", name, rig)
	case wantInput != "" && input != wantInput:
		return fmt.Errorf("Session %q exists with another input; choose another --name, or give no input to reattach", name)
	}
	return nil
}

// Describe gives all that is known of a call that waits for approval.
func Describe(s tree.Snapshot, approval view.Approval) string {
	var text strings.Builder
	fmt.Fprintln(&text, terminal.Line(fmt.Sprintf("%s %s asks to call %s (approval %s) with:",
		approval.Loop, tree.ShortID(approval.Agent), approval.Tool, tree.ShortID(approval.ID))))
	text.WriteString(terminal.Quote(approval.Arguments))
	// A manifest or a script cannot be reviewed as one line of escapes.
	var arguments map[string]any
	_ = json.Unmarshal([]byte(approval.Arguments), &arguments) // Cut arguments have no fields to show.
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if value, ok := arguments[name].(string); ok && strings.Contains(value, "\n") {
			fmt.Fprintf(&text, "in which %q reads:\n%s", name, terminal.Quote(value))
		}
	}
	if s.Gaps != nil && s.Gaps.Arguments[approval.ID] {
		fmt.Fprintf(&text, "These arguments are CUT. The rest cannot be read: %v\n", s.Gaps.Cause)
	}
	return text.String()
}
