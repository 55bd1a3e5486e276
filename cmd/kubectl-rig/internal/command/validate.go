package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/bundle"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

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
