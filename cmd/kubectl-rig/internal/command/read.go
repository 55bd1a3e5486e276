package command

import (
	"context"
	"errors"
	"fmt"
	"io"

	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/logs"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/identity"
)

func agentFlag(cmd *cobra.Command, usage string) *string {
	return cmd.Flags().String("agent", "", usage+": its name, or a part of its `id`")
}

// agent is "" for an empty query.
func (t target) agent(ctx context.Context, query string) (identity.AgentID, error) {
	if query == "" {
		return "", nil
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	agent, err := snapshot.FindAgent(query)
	return agent.ID, err
}

func (a *app) tree() *cobra.Command {
	cmd := &cobra.Command{Use: "tree SESSION", Short: "Show a Session's agents, limits and pending approvals", Args: arity(1, 1)}
	watch := cmd.Flags().BoolP("watch", "w", false, "Go on until the Session has finished")
	query := agentFlag(cmd, "Show only this agent and its descendants")
	return a.sessionCommand(cmd, nil, func(ctx context.Context, t target) error {
		root, err := t.agent(ctx, *query)
		if err != nil {
			return err
		}
		if *watch {
			_, err := run.Attend(ctx, t, run.Options{Screen: a.out, Root: root})
			return err
		}
		snapshot, err := t.Snapshot(ctx)
		if err != nil {
			return err
		}
		width, _ := a.out.Size()
		lines := tree.Canvas{Width: width, Colour: a.out.Colour(), Now: time.Now()}.Render(snapshot.Below(root))
		if _, err := fmt.Fprintln(a.raw.Out, strings.Join(lines, "\n")); err != nil {
			return err
		}
		if gaps := snapshot.Gaps; gaps != nil && gaps.Cause != nil {
			fmt.Fprintf(a.notices, "This is from status, which has no time or tokens for each agent: %v\n", gaps.Cause)
		}
		return nil
	})
}

func (a *app) logs() *cobra.Command {
	cmd := &cobra.Command{Use: "logs SESSION", Short: "Print what the agents were told, said and did", Args: arity(1, 1)}
	var query transcript.Query
	cmd.Flags().BoolVarP(&query.Follow, "follow", "f", false, "Stream text as the models write it, until the Session has finished")
	cmd.Flags().Int64Var(&query.After, "after", 0, "Start after the record of this `sequence`, as -o json gives it")
	agent, format := agentFlag(cmd, "Print only this agent's records"), formatFlag(cmd, logs.Formats)
	return a.sessionCommand(cmd, nil, func(ctx context.Context, t target) error {
		write, err := format()
		if err != nil {
			return err
		}
		if query.Agent, err = t.agent(ctx, *agent); err != nil {
			return err
		}
		return write(a.raw.Out, t.Records(ctx, query))
	})
}

func (a *app) output() *cobra.Command {
	cmd := &cobra.Command{Use: "output SESSION", Short: "Print the latest answer of a Session or an agent, uncut", Args: arity(1, 1)}
	query := agentFlag(cmd, "Print this agent's answer")
	return a.sessionCommand(cmd, nil, func(ctx context.Context, t target) error {
		agent, err := t.agent(ctx, *query)
		if err != nil {
			return err
		}
		answer, err := t.Answer(ctx, agent)
		if answer == "" && err == nil {
			return fmt.Errorf("there is no answer; kubectl rig tree %s shows which agents have completed, and --agent gives theirs", t.name)
		}
		return errors.Join(err, a.printAnswer(answer, false))
	})
}

// printAnswer keeps a piped answer exact, unless it must end a line as others follow.
func (a *app) printAnswer(answer string, endLine bool) error {
	out := a.raw.Out
	if terminal.Is(out) {
		out, endLine = a.out, true
	}
	if endLine && answer != "" && !strings.HasSuffix(answer, "\n") {
		answer += "\n"
	}
	_, err := io.WriteString(out, answer)
	return err
}
