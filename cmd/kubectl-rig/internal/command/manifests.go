package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/bundle"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/graph"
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

func (a *app) validate() *cobra.Command {
	f, connect := files{ceilings: manifest.DefaultCeilings()}, false
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check manifests without a cluster, and print each Rig's revision",
		Long: `Check Loops, Rigs and Sessions by the CRDs' schemas and the webhooks' rules.
A misspelt field is an error, and so is a Loop or Rig that the manifests lack.
Other kinds are passed over.`,
		Example: `  kubectl rig validate -f rigs/
  kustomize build overlays/prod | kubectl rig validate -f - -o json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(f.paths) == 0 {
				return usageError(cmd, errors.New("name the manifests with -f"))
			}
			return f.args(0, 0)(cmd, args)
		},
	}
	f.addPathFlag(cmd)
	f.addConnectFlags(cmd)
	cmd.Flags().BoolVar(&connect, "connect", false, "Also ask each MCP server whether it has the tools that are named")
	cmd.Flags().IntVar(&f.ceilings.Depth, "max-depth", f.ceilings.Depth, "The operator's ceiling on depth")
	cmd.Flags().IntVar(&f.ceilings.Quota, "max-quota", f.ceilings.Quota, "The operator's ceiling on quota")
	format := formatFlag(cmd, map[string]func(io.Writer, bundle.Report) error{"text": reportAsText, "json": reportAsJSON})

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write, err := format()
		if err := errors.Join(err, onlyWith(cmd, connect, "--connect", "secret-env", "proxy")); err != nil {
			return err
		}
		b, err := a.load(f)
		if err != nil {
			return err
		}
		if connect {
			connector, err := b.Connector(f.secretEnv, f.proxy)
			if err != nil {
				return err
			}
			if err := b.CheckTools(cmd.Context(), connector); err != nil {
				return err
			}
		}
		report := b.Report()
		switch err := write(a.out, report); {
		case err != nil:
			return err
		case report.Objects == 0:
			return fmt.Errorf("there is no Loop, Rig or Session in %q; check the path", f.paths)
		case !report.Valid:
			return fmt.Errorf("the manifests are not valid (errors: %d)", len(report.Problems.Errors()))
		}
		return nil
	}
	return cmd
}

func reportAsText(out io.Writer, report bundle.Report) error {
	w := &bytes.Buffer{}
	for _, finding := range report.Problems {
		fmt.Fprintln(w, finding)
	}
	several := slices.ContainsFunc(report.Rigs, func(rig bundle.Revision) bool { return rig.Namespace != report.Rigs[0].Namespace })
	for _, rig := range report.Rigs {
		if several {
			rig.Name = rig.Namespace + "/" + rig.Name
		}
		fmt.Fprintf(w, "Rig %s is valid, at revision %s\n", rig.Name, rig.Revision)
	}
	if report.Valid && len(report.Rigs) == 0 {
		fmt.Fprintln(w, "The Loops are valid. There is no Rig to check them against.")
	}
	_, err := w.WriteTo(out)
	return err
}

func reportAsJSON(w io.Writer, report bundle.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func (a *app) graph() *cobra.Command {
	var f files
	cmd := &cobra.Command{
		Use:   "graph RIG",
		Short: "Draw who may delegate to whom, from the cluster or from files",
		Example: `  kubectl rig graph review
  kubectl rig graph review -f rigs/ -o dot | dot -Tsvg > review.svg`,
		Args:              f.args(1, 1),
		ValidArgsFunction: a.completeRig(&f),
	}
	f.addPathFlag(cmd)
	format := formatFlag(cmd, graph.Formats)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		draw, err := format()
		if err != nil {
			return err
		}
		rig, err := a.findRig(cmd, f, args[0])
		if err == nil {
			draw(a.out, rig)
		}
		return err
	}
	return cmd
}

func (a *app) findRig(cmd *cobra.Command, f files, name string) (manifest.Bundle, error) {
	if len(f.paths) == 0 {
		client, err := a.cluster()
		if err != nil {
			return manifest.Bundle{}, err
		}
		return client.Bundle(cmd.Context(), name)
	}
	b, err := a.load(f)
	if err != nil {
		return manifest.Bundle{}, err
	}
	rig, err := b.Rig(name)
	if err != nil || rig.Build == nil {
		return manifest.Bundle{}, errors.Join(err, rig.Findings.Err())
	}
	for _, finding := range rig.Findings {
		fmt.Fprintln(a.notices, finding)
	}
	return rig.Build.Bundle, nil
}
