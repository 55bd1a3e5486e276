package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/identity"
)

func (a *app) steer(ctx context.Context, t target, c control.Control, done string) error {
	if err := t.Steer(ctx, c); err != nil {
		return err
	}
	_, err := fmt.Fprintf(a.out, "Session %s: %s\n", t.name, done)
	return err
}

// switches returns the commands that take nothing but a Session.
func (a *app) switches() []*cobra.Command {
	command := func(name, short string, c control.Control, done string) *cobra.Command {
		return a.sessionCommand(&cobra.Command{Use: name + " SESSION", Short: short, Args: arity(1, 1)}, nil,
			func(ctx context.Context, t target) error { return a.steer(ctx, t, c, done) })
	}
	return []*cobra.Command{
		command("suspend", "Let no new call begin until the Session is resumed", control.Suspend(true), "told to suspend"),
		command("resume", "Let a suspended Session go on", control.Suspend(false), "told to resume"),
		command("finish", "Let an interactive Session end once it is at rest", control.Interactive(false), "told to finish"),
		command("cancel", "End a Session for good, and abort its calls", control.Cancel{}, "told to cancel"),
	}
}

func (a *app) send() *cobra.Command {
	cmd := &cobra.Command{Use: "send SESSION [TEXT]", Short: "Give a Session a message, from an argument or stdin", Args: arity(1, 2)}
	id := cmd.Flags().String("id", "", "Deliver at most one message with this id, however often it is sent")
	primer := cmd.Flags().String("primer", "", "The primer to tell (default: the Session's)")
	interrupt := cmd.Flags().Bool("interrupt", false, "First stop what the primer and its descendants are doing")
	return a.sessionCommand(cmd, nil, func(ctx context.Context, t target) error {
		text, err := a.text(t.args, true)
		if err != nil {
			return err
		}
		if text == "" {
			return usageError(cmd, errors.New("there is no text; give it as an argument or on stdin"))
		}
		message := control.Message{ID: cmp.Or(*id, run.NewMessageID()), Text: text, Primer: identity.AgentName(*primer), Interrupt: *interrupt}
		return a.steer(ctx, t, message, "sent message "+message.ID)
	})
}

func (a *app) closeAgent() *cobra.Command {
	cmd := &cobra.Command{
		Use: "close SESSION AGENT", Short: "Close a child and its descendants for good", Args: arity(1, 2),
		Long: "Close a child and its descendants for good. AGENT is its name, or a part of its id.",
	}
	flag := agentFlag(cmd, "Another way to give AGENT")
	return a.sessionCommand(cmd, agentChoices, func(ctx context.Context, t target) error {
		query := cmp.Or(append(t.args, *flag)...)
		if query == "" || len(t.args) > 0 && *flag != "" {
			return usageError(cmd, errors.New("name one agent"))
		}
		snapshot, err := t.Snapshot(ctx)
		if err != nil {
			return err
		}
		agent, err := snapshot.FindAgent(query)
		if err != nil {
			return err
		}
		label := tree.Label(agent.Name, agent.Loop) + " " + tree.ShortID(agent.ID)
		if agent.Parent == "" {
			return fmt.Errorf("%s is a primer, which cannot be closed; use send --interrupt, or cancel", label)
		}
		return a.steer(ctx, t, control.CloseAgent{ID: agent.ID}, "told to close "+label)
	})
}

const approvalHelp = `
APPROVAL is a part of its id, or its tool's name. It can be left out if only one
is pending. Deciding takes the verb "approve" on the Session.`

func (a *app) approve() *cobra.Command {
	const short = "Show a pending tool call in full, and let it run"
	cmd := &cobra.Command{Use: "approve SESSION [APPROVAL]", Short: short, Long: short + ".\n" + approvalHelp, Args: arity(1, 2)}
	reason := cmd.Flags().String("reason", "", "Recorded with the decision")
	yes := cmd.Flags().BoolP("yes", "y", false, "Do not ask, even at a terminal or if the arguments are cut")
	return a.sessionCommand(cmd, approvalChoices, func(ctx context.Context, t target) error {
		id, cut, err := a.showApproval(ctx, t)
		switch {
		case err != nil:
			return err
		case *yes:
		case terminal.Is(a.raw.In):
			if !a.confirm(ctx) {
				return errors.New("nothing was decided; to refuse the call, use kubectl rig deny")
			}
		case cut:
			return errors.New("nothing was decided, as a part of the arguments is unseen; pass --yes to approve all the same")
		}
		return a.steer(ctx, t, control.Decision{ID: id, Approve: true, Reason: *reason}, "approved "+tree.ShortID(id))
	})
}

func (a *app) deny() *cobra.Command {
	const short = "Refuse a pending tool call"
	cmd := &cobra.Command{Use: "deny SESSION [APPROVAL]", Short: short, Long: short + ".\n" + approvalHelp, Args: arity(1, 2)}
	reason := cmd.Flags().String("reason", "", "Told to the model")
	return a.sessionCommand(cmd, approvalChoices, func(ctx context.Context, t target) error {
		id, _, err := a.showApproval(ctx, t)
		if err != nil {
			return err
		}
		return a.steer(ctx, t, control.Decision{ID: id, Reason: *reason}, "denied "+tree.ShortID(id))
	})
}

func (a *app) showApproval(ctx context.Context, t target) (id string, cut bool, _ error) {
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return "", false, err
	}
	approval, err := snapshot.FindApproval(cmp.Or(t.args...))
	if err != nil {
		return "", false, err
	}
	_, err = fmt.Fprint(a.out, run.Describe(snapshot, approval))
	return approval.ID, snapshot.Gaps != nil && snapshot.Gaps.Arguments[approval.ID], err
}

func (a *app) confirm(ctx context.Context) bool {
	keyboard := terminal.NewKeyboard(ctx, a.raw.In)
	keyboard.Discard()
	fmt.Fprint(a.notices, "Approve? [y/N] ")
	reply := strings.ToLower(strings.TrimSpace(<-keyboard.Lines()))
	return reply == "y" || reply == "yes"
}
