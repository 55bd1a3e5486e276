package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/view"
)

// MessagePrefix starts the id of each message from the command line.
const MessagePrefix = "cli-"

// NewMessageID returns an id that no other message has.
func NewMessageID() string { return MessagePrefix + identity.New() }

type question struct {
	// stands reports whether a reply is still wanted.
	stands func() bool
	// settle acts on a reply. A question that it leaves open is asked again.
	settle func(ctx context.Context, line string) error
}

func (a *attendant) ask(prompt string, q question) {
	a.Screen.Keep()
	fmt.Fprint(a.Screen, prompt)
	a.question = &q
}

// replies is nil, and so never ready, while there is no question.
func (a *attendant) replies() <-chan string {
	if a.question == nil {
		return nil
	}
	return a.Keyboard.Lines()
}

func (a *attendant) reply(ctx context.Context, line string, ok bool) error {
	asked := a.question
	a.question = nil
	if !ok || !a.Keyboard.Typed() {
		fmt.Fprintln(a.Screen)
	}
	if ok {
		return asked.settle(ctx, strings.TrimSpace(line))
	}
	a.inputEnded = true
	if err := a.Keyboard.Err(); err != nil {
		return fmt.Errorf("read the input: %w", err)
	}
	return nil
}

func (a *attendant) seekApproval() error {
	i := slices.IndexFunc(a.now.Approvals, func(approval view.Approval) bool { return !a.decided[approval.ID] })
	switch {
	case i < 0:
		return nil
	case a.Keyboard != nil && !a.inputEnded:
	case a.Alone && a.now.InFlight == 0:
		return ErrUnattended
	default:
		return nil
	}
	approval := a.now.Approvals[i]
	a.Keyboard.Discard()
	a.ask(Describe(a.now, approval)+"Approve? Type y, or n and a reason for the model: ", question{
		stands: func() bool {
			return slices.ContainsFunc(a.now.Approvals, func(pending view.Approval) bool { return pending.ID == approval.ID })
		},
		settle: func(ctx context.Context, line string) error { return a.decide(ctx, approval.ID, line) },
	})
	return nil
}

func (a *attendant) decide(ctx context.Context, id, line string) error {
	decision := control.Decision{ID: id}
	// Only a bare yes approves: "yes, but not in production" is no consent.
	switch word, reason, _ := strings.Cut(line, " "); strings.ToLower(word) {
	case "y", "yes":
		if decision.Approve = true; reason != "" {
			return nil
		}
	case "n", "no", "no,":
		decision.Reason = strings.TrimSpace(reason)
	default:
		return nil
	}
	a.decided[id] = true
	err := a.session.Steer(ctx, decision)
	if err != nil && !a.Alone {
		fmt.Fprintf(a.Screen, "Not recorded, so the call waits for someone else: %v\n", err)
		return nil
	}
	return err
}

func (a *attendant) seekMessage(ctx context.Context) error {
	if a.inputEnded {
		a.finishing = true
		return a.session.Steer(ctx, control.Interactive(false))
	}
	turn := a.turn()
	a.ask("> ", question{
		stands: func() bool { return a.now.Phase == view.Idle && a.turn() == turn },
		settle: func(ctx context.Context, line string) error {
			if line == "" {
				return nil
			}
			a.sent = NewMessageID()
			return a.session.Steer(ctx, control.Message{ID: a.sent, Text: line})
		},
	})
	return nil
}
