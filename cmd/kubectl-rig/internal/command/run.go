package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/view"
)

// cancelPatience fits in the 30 seconds that a Pod is given to stop.
const cancelPatience = 20 * time.Second

type runner struct {
	*app
	launch
	timeout             time.Duration
	cancelOnExit, quiet bool
	expect              []string
}

func (a *app) run() *cobra.Command {
	r := &runner{app: a}
	cmd := &cobra.Command{
		Use:   "run RIG [INPUT]",
		Short: "Start a Session, follow it, and print its answer",
		Long: `Start a Session and follow it. Progress goes to stderr, and the uncut answer alone
to stdout. INPUT is read from stdin if it is "-" or left out.

` + exitCodesHelp,
		Example: `  kubectl rig run review "Review this change."
  git diff | kubectl rig run review --name pr-42 --timeout 10m --cancel-on-exit --expect verdict=approve
  kubectl rig run review -i --local -f rigs/ --secret-env model/apiKey=OPENAI_API_KEY`,
		Args:              r.args(1, 2),
		ValidArgsFunction: a.completeRig(&r.files),
		RunE:              r.execute,
	}
	r.addFlags(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&r.timeout, "timeout", 0, "Stop waiting after this long")
	flags.BoolVar(&r.cancelOnExit, "cancel-on-exit", false, "Cancel the Session if the command ends before it")
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "Show no progress")
	flags.StringArrayVar(&r.expect, "expect", nil, "Exit with 5 unless a JSON answer has this `FIELD=VALUE`")
	return cmd
}

func (r *runner) execute(cmd *cobra.Command, args []string) error {
	expectations := make([]run.Expectation, len(r.expect))
	for i, text := range r.expect {
		var err error
		if expectations[i], err = run.ParseExpectation(text); err != nil {
			return err
		}
	}
	if err := r.complete(cmd, &r.launch, args); err != nil {
		return err
	}
	ctx, stop := r.bound(cmd.Context())
	defer stop()
	s, existed, err := r.attach(ctx, &r.launch)
	if err != nil {
		return r.cause(ctx, err)
	}
	if existed && !r.quiet {
		fmt.Fprintf(r.notices, "Session %s exists, and keeps the definitions and limits that it began with.\n", r.name)
	}
	answer, err := r.attend(ctx, s)
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	for _, expectation := range expectations {
		err = errors.Join(err, expectation.Check(answer))
	}
	return err
}

// bound ends a context at the timeout or the first signal. A second signal kills.
func (r *runner) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	if r.timeout == 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, errTimeout)
	return ctx, func() { cancel(); stop() }
}

// cause prefers the reason why ctx ended to whatever error that brought about.
func (*runner) cause(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), errTimeout):
		return errTimeout
	default:
		return errInterrupted
	}
}

func (r *runner) attend(ctx context.Context, s session) (answer string, _ error) {
	last, err := run.Attend(ctx, s, run.Options{
		Screen: r.notices, Quiet: r.quiet, Keyboard: r.keyboard(ctx), Converse: r.spec.Interactive, Alone: r.local,
		OnAnswer: func(text string) error {
			answer = text
			return r.printAnswer(text, r.spec.Interactive)
		},
	})
	if err != nil {
		err = r.cause(ctx, err)
	} else {
		err = r.outcome(last)
	}
	if last.Phase.Finished() || errors.Is(err, run.ErrDeleted) {
		return answer, err
	}
	return answer, errors.Join(err, r.leave(ctx, s, err))
}

// keyboard is nil if nobody can be asked. Piped text answers questions only under
// -i, so that a stray "y" in it cannot approve a call.
func (r *runner) keyboard(ctx context.Context) *terminal.Keyboard {
	if r.spec.Interactive {
		return terminal.NewKeyboard(ctx, r.raw.In)
	}
	if !terminal.Is(r.raw.ErrOut) {
		return nil
	}
	if terminal.Is(r.raw.In) {
		return terminal.NewKeyboard(ctx, r.raw.In)
	}
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = tty.Close() })
	return terminal.NewKeyboard(ctx, tty)
}

func (r *runner) outcome(last tree.Snapshot) error {
	switch {
	case last.Phase == view.Cancelled:
		return errCancelled
	case last.Reason == event.ReasonCompleted:
		return nil
	case last.Reason == "":
		return errors.New("the Session awaits its first message; converse with -i")
	default:
		return fmt.Errorf("%w: %s\nSee what was done with: %s", errFailed, terminal.Line(fmt.Sprintf("%s: %s", last.Reason, last.Message)), r.hint("logs "+r.name))
	}
}

// leave cancels an unfinished Session, or says how to come back to it.
func (r *runner) leave(ctx context.Context, s session, why error) error {
	if !r.cancelOnExit {
		if errors.Is(why, run.ErrUnattended) {
			fmt.Fprintf(r.notices, "Decide with: %s (or deny)\n", r.hint("approve "+r.name))
		}
		again := r.hint(fmt.Sprintf("run %s --name %s", r.spec.Rig, r.name))
		if r.spec.Interactive {
			again += " -i"
		}
		if r.local {
			again += "  # and the same keys"
		}
		fmt.Fprintf(r.notices, "\nThe Session has not finished. Go on with:\n  %s\n", again)
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
	defer cancel()
	if err := s.Steer(ctx, control.Cancel{}); err != nil {
		return fmt.Errorf("the Session could not be cancelled (%w); use %s", err, r.hint("cancel "+r.name))
	}
	fmt.Fprintf(r.notices, "Session %s: told to cancel\n", r.name)
	return nil
}

// hint words a command that looks for the Session where this one did.
func (r *runner) hint(command string) string {
	switch command = "kubectl rig " + command; {
	case r.stateDir != "":
		return fmt.Sprintf("%s --local --state-dir %q", command, r.stateDir)
	case r.local:
		return command + " --local"
	case r.kube.Namespace() != "":
		return command + " -n " + r.kube.Namespace()
	default:
		return command
	}
}
