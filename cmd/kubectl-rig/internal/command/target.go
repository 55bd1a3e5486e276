package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/local"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/event"
)

// session is a local Session or a cluster's.
type session interface {
	run.Session
	io.Closer
	Snapshot(context.Context) (tree.Snapshot, error)
	Records(context.Context, transcript.Query) iter.Seq2[event.Record, error]
}

// place is the flags that say where Sessions are.
type place struct {
	local    bool
	stateDir string
}

func (p *place) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.local, "local", false, "Use this machine, and no cluster")
	cmd.Flags().StringVar(&p.stateDir, "state-dir", "", "The `folder` of local Sessions (default: rigger in the user's cache)")
}

func (p *place) dir() (string, error) {
	if p.stateDir != "" {
		return p.stateDir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --state-dir", err)
	}
	return filepath.Join(cache, "rigger"), nil
}

func (a *app) open(ctx context.Context, p *place, name string) (session, error) {
	if p.local {
		dir, err := p.dir()
		if err != nil {
			return nil, err
		}
		return local.Open(ctx, dir, name)
	}
	client, err := a.cluster()
	if err != nil {
		return nil, err
	}
	return client.Open(ctx, name)
}

// target is the Session that a command's first argument names.
type target struct {
	session
	name string
	// args are those after the name.
	args []string
}

// sessionCommand finishes a command whose first argument is a Session. Its second
// is completed from choices, if that is given.
func (a *app) sessionCommand(cmd *cobra.Command, second choices, act func(context.Context, target) error) *cobra.Command {
	p := &place{}
	p.addFlags(cmd)
	cmd.ValidArgsFunction = a.completeSession(p, second)
	if cmd.Flags().Lookup("agent") != nil {
		completeFlag(cmd, "agent", a.completeWithin(p, agentChoices))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := errors.Join(onlyWith(cmd, p.local, "--local", "state-dir"), onlyWith(cmd, !p.local, "a cluster", "follow", "watch")); err != nil {
			return err
		}
		s, err := a.open(cmd.Context(), p, args[0])
		if err != nil {
			return err
		}
		return errors.Join(act(cmd.Context(), target{s, args[0], args[1:]}), s.Close())
	}
	return cmd
}
