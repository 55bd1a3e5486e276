package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Options say how to attend a Session.
type Options struct {
	// Screen takes the questions, and the progress unless Quiet is set.
	Screen *terminal.Screen
	Quiet  bool
	// Root, if set, narrows the progress to one agent and its descendants.
	Root identity.AgentID
	// Keyboard is nil if nobody can be asked.
	Keyboard *terminal.Keyboard
	// Converse sends each line to an idle Session, and lets it finish at the end of
	// the input. Without it, a Session is attended until it is idle.
	Converse bool
	// Alone says that nobody but the Keyboard can decide on an approval.
	Alone bool
	// OnAnswer is given each answer of the Session once. If it is nil, the Session
	// is attended until it has finished.
	OnAnswer func(string) error
}

// Attend returns the Session as it was last seen.
func Attend(ctx context.Context, session Session, options Options) (tree.Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer options.Screen.Keep()
	a := &attendant{Options: options, session: session, progress: tree.NewProgress(options.Screen), decided: map[string]bool{}}
	updates, clock := pump(ctx, session), time.Tick(time.Second)
	for {
		var err error
		select {
		case u := <-updates:
			if err = u.err; err == nil {
				a.now = u.snapshot
			}
		case line, ok := <-a.replies():
			err = a.reply(ctx, line, ok)
		case <-clock:
		case <-ctx.Done():
			return a.now, context.Cause(ctx)
		}
		done := false
		if err == nil && a.now.Phase != "" {
			done, err = a.react(ctx)
		}
		if done || err != nil {
			return a.now, err
		}
	}
}

type update struct {
	snapshot tree.Snapshot
	err      error
}

func pump(ctx context.Context, session Session) <-chan update {
	updates := make(chan update)
	go func() {
		for snapshot, err := range session.Watch(ctx) {
			select {
			case updates <- update{snapshot, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return updates
}

type attendant struct {
	Options
	session  Session
	progress *tree.Progress
	now      tree.Snapshot

	// question is the one that awaits a line, if any.
	question *question
	// decided holds the approvals that were asked about, as a Snapshot may lag.
	decided map[string]bool
	// sent is the id of the last message from the Keyboard.
	sent string
	// answered is the last turn whose outcome was passed on.
	answered *string
	// inputEnded is set once the Keyboard has no more lines.
	inputEnded bool
	// finishing is set once the Session was told to await no more messages.
	finishing bool
}

// react reports whether there is nothing more to attend to.
func (a *attendant) react(ctx context.Context) (done bool, err error) {
	if a.question != nil {
		if a.question.stands() {
			return false, nil
		}
		a.question = nil
		fmt.Fprintln(a.Screen, "\nThe Session has moved on.")
	}
	if !a.Quiet {
		a.progress.Show(a.now.Below(a.Root), time.Now())
	}
	switch {
	case a.OnAnswer == nil:
		return a.now.Phase.Finished(), nil
	case a.now.Phase == view.Succeeded:
		return true, a.passOnAnswer(ctx)
	case a.now.Phase.Finished():
		return true, nil
	case a.now.Phase == view.AwaitingApproval:
		return false, a.seekApproval()
	case a.now.Phase != view.Idle, a.finishing, a.sent != "" && !slices.Contains(a.now.AcceptedMessages, a.sent):
		return false, nil
	}
	if err := a.passOnAnswer(ctx); err != nil || !a.Converse {
		return true, err
	}
	return false, a.seekMessage(ctx)
}

// turn tells one answer from the next, by the last message before it.
func (a *attendant) turn() string {
	if n := len(a.now.AcceptedMessages); n > 0 {
		return a.now.AcceptedMessages[n-1]
	}
	return ""
}

func (a *attendant) passOnAnswer(ctx context.Context) error {
	turn := a.turn()
	if a.now.Reason == "" || a.answered != nil && *a.answered == turn {
		return nil
	}
	a.answered = &turn
	a.Screen.Keep()
	if a.now.Reason != event.ReasonCompleted {
		if a.Converse {
			fmt.Fprintln(a.Screen, terminal.Line(fmt.Sprintf("No answer: %s: %s", a.now.Reason, a.now.Message)))
		}
		return nil
	}
	answer, err := a.session.Answer(ctx, "")
	if answer != "" {
		if err := a.OnAnswer(answer); err != nil {
			return err
		}
	}
	return err
}
