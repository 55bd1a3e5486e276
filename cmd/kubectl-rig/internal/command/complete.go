package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/cluster"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/local"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
)

const completionTimeout = 3 * time.Second

// choices offers ids from within a Session. A model's words come only as their
// descriptions, which a shell never puts on the command line.
type choices func(tree.Snapshot) []cobra.Completion

func agentChoices(s tree.Snapshot) (offers []cobra.Completion) {
	for _, a := range s.Agents {
		offers = append(offers, cobra.CompletionWithDesc(tree.ShortID(a.ID), tree.Label(a.Name, a.Loop)))
	}
	return offers
}

func approvalChoices(s tree.Snapshot) (offers []cobra.Completion) {
	for _, a := range s.Approvals {
		offers = append(offers, cobra.CompletionWithDesc(tree.ShortID(a.ID), terminal.Line(a.Tool)))
	}
	return offers
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

// completion offers what list finds in a moment. A shell has no use for its errors.
func completion(list func(ctx context.Context, args []string) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		offers := slices.DeleteFunc(list(ctx, args), func(offer string) bool { return !strings.HasPrefix(offer, typed) })
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) names(ctx context.Context, resource string) []string {
	client, err := a.cluster()
	if err != nil {
		return nil
	}
	names, _ := client.Names(ctx, resource)
	return names
}

func (a *app) completeRig(f *files) cobra.CompletionFunc {
	return completion(func(ctx context.Context, args []string) (names []string) {
		switch {
		case len(args) > 0 || slices.Contains(f.paths, "-"):
			return nil
		case len(f.paths) == 0:
			return a.names(ctx, cluster.Rigs)
		}
		if b, err := a.load(*f); err == nil {
			for _, rig := range b.Report().Rigs {
				names = append(names, rig.Name)
			}
		}
		return names
	})
}

func (a *app) completeSession(p *place, second choices) cobra.CompletionFunc {
	return completion(func(ctx context.Context, args []string) []string {
		switch {
		case len(args) == 1 && second != nil:
			return a.within(ctx, p, args[0], second)
		case len(args) > 0:
			return nil
		case p.local:
			dir, _ := p.dir()
			return local.Names(dir)
		default:
			return a.names(ctx, cluster.Sessions)
		}
	})
}

func (a *app) completeWithin(p *place, offer choices) cobra.CompletionFunc {
	return completion(func(ctx context.Context, args []string) []string {
		if len(args) == 0 {
			return nil
		}
		return a.within(ctx, p, args[0], offer)
	})
}

func (a *app) within(ctx context.Context, p *place, name string, offer choices) []string {
	s, err := a.open(ctx, p, name)
	if err != nil {
		return nil
	}
	defer s.Close()
	snapshot, _ := s.Snapshot(ctx)
	return offer(snapshot)
}
