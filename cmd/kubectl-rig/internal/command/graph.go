package command

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/graph"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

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
