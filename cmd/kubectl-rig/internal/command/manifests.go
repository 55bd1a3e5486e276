package command

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/bundle"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// files are the flags of a command that reads manifests.
type files struct {
	paths     []string
	secretEnv []string
	proxy     string
	ceilings  manifest.Ceilings
}

func (f *files) addPathFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "A file or folder of manifests, or - for stdin")
}

func (f *files) addConnectFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.proxy, "proxy", "", "Reach public models and tools through this forward proxy's `URL`")
	cmd.Flags().StringArrayVar(&f.secretEnv, "secret-env", nil, "Take a Secret's key from the environment: `SECRET/KEY=VARIABLE`")
}

// args takes the arguments past the command's own for further paths, as a shell
// makes them of "-f *.yaml".
func (f *files) args(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(f.paths) == 0 {
			return arity(least, most)(cmd, args)
		}
		f.paths = append(f.paths, args[min(most, len(args)):]...)
		return arity(least, math.MaxInt)(cmd, args)
	}
}

func (a *app) load(f files) (*bundle.Bundle, error) {
	return bundle.Load(bundle.Options{Paths: f.paths, Stdin: a.raw.In, Namespace: a.kube.Namespace(), Ceilings: f.ceilings})
}
