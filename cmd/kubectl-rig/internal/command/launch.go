package command

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/local"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

// runPatience outlasts a restart of the operator on another node.
const runPatience = 10 * time.Minute

// launch is the flags that say which Session to start or reattach to.
type launch struct {
	place
	files
	name          string
	exclusive     bool
	spec          v1alpha1.SessionSpec
	deadline, ttl time.Duration
}

func (l *launch) addFlags(cmd *cobra.Command) {
	l.place.addFlags(cmd)
	l.addPathFlag(cmd)
	l.addConnectFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&l.name, "name", "", "Name the Session, or reattach to it if it exists")
	flags.BoolVar(&l.exclusive, "exclusive", false, "Create no Session while another of this Rig is unfinished")
	flags.BoolVarP(&l.spec.Interactive, "interactive", "i", false, "Hold a conversation, a line at a time, until Ctrl-D")
	flags.StringVar(&l.spec.Primer, "primer", "", "The primer that gets the input (default: the Rig's active one)")
	flags.StringVar(&l.spec.RigRevision, "rig-revision", "", "Run only on this revision, as validate prints it")
	flags.Int32Var(&l.spec.Limits.Depth, "depth", 0, "Tighten the Rig's limit on levels")
	flags.Int32Var(&l.spec.Limits.Quota, "quota", 0, "Tighten the Rig's limit on children")
	flags.Int32Var(&l.spec.Limits.ModelCalls, "model-calls", 0, "Tighten the Rig's limit on model calls")
	flags.Int64Var(&l.spec.Limits.Tokens, "tokens", 0, "Tighten the Rig's limit on tokens")
	flags.DurationVar(&l.deadline, "deadline", 0, "Fail the Session this long after its start, watched or not")
	flags.DurationVar(&l.ttl, "ttl", 0, "Have the cluster delete the Session this long after it has finished")
}

// complete turns the arguments and flags into a name and a spec.
func (a *app) complete(cmd *cobra.Command, l *launch, args []string) (err error) {
	if err := errors.Join(onlyWith(cmd, l.local, "--local", "filename", "secret-env", "proxy", "state-dir"), onlyWith(cmd, !l.local, "a cluster", "ttl", "exclusive")); err != nil {
		return err
	}
	if err := checkDurations(cmd, "deadline", "ttl", "timeout"); err != nil {
		return err
	}
	manifestsOnStdin := slices.Contains(l.paths, source.Stdin)
	if manifestsOnStdin && l.spec.Interactive {
		return errors.New("-i reads stdin, so -f cannot; put the manifests in a file")
	}
	if l.spec.Rig = args[0]; !manifest.ValidName(l.spec.Rig) {
		return usageError(cmd, fmt.Errorf("%.64q cannot be a Rig's name; give the Rig first and then the input", l.spec.Rig))
	}
	if l.spec.Input, err = a.text(args[1:], !manifestsOnStdin && !l.spec.Interactive); err != nil {
		return err
	}
	if l.spec.Input == "" && !l.spec.Interactive && l.name == "" {
		return usageError(cmd, errors.New("there is no input; give it as an argument or on stdin, or converse with -i"))
	}
	if l.deadline > 0 {
		l.spec.ActiveDeadlineSeconds = new(int64(wholeSeconds(l.deadline)))
	}
	if l.ttl > 0 {
		l.spec.TTLSecondsAfterFinished = new(wholeSeconds(l.ttl))
	}
	if l.name == "" {
		l.name = strings.TrimRight(fmt.Sprintf("%.54s", l.spec.Rig), ".-") + "-" + rand.String(8)
	}
	if !manifest.ValidName(l.name) {
		return fmt.Errorf("%.64q cannot be a Session's name; give --name lower-case letters, digits and dashes", l.name)
	}
	return nil
}

func checkDurations(cmd *cobra.Command, flags ...string) error {
	for _, flag := range flags {
		if d, _ := cmd.Flags().GetDuration(flag); d < 0 || d == 0 && flag == "ttl" && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is %s; give a positive time, such as 90s or 10m", flag, d)
		}
	}
	return nil
}

func wholeSeconds(d time.Duration) int32 { return int32(min(math.Ceil(d.Seconds()), math.MaxInt32)) }

func (a *app) attach(ctx context.Context, l *launch) (_ session, existed bool, _ error) {
	if l.local {
		return a.attachLocally(ctx, l)
	}
	client, err := a.cluster()
	if err != nil {
		return nil, false, err
	}
	client.Patience = runPatience
	return client.Attach(ctx, l.name, l.spec, l.exclusive)
}

func (a *app) attachLocally(ctx context.Context, l *launch) (_ session, existed bool, _ error) {
	dir, err := l.dir()
	if err != nil {
		return nil, false, err
	}
	b, err := a.load(l.files)
	if err != nil {
		return nil, false, err
	}
	connector, err := b.Connector(l.secretEnv, l.proxy)
	if err != nil {
		return nil, false, err
	}
	s, err := local.Open(ctx, dir, l.name)
	switch {
	case err == nil:
		if err := s.Resume(ctx, l.spec, connector); err != nil {
			return nil, false, errors.Join(err, s.Close())
		}
		return s, true, nil
	case !errors.Is(err, local.ErrNotFound):
		return nil, false, err
	case len(l.paths) == 0:
		return nil, false, errors.New("a new local Session needs manifests; name them with -f")
	}
	rig, err := b.Rig(l.spec.Rig)
	if err != nil {
		return nil, false, err
	}
	s, err = local.Start(ctx, dir, l.name, l.spec, rig, connector)
	return s, false, err
}
