// Package command defines the commands and flags of kubectl-rig.
package command

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/cluster"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
)

// completer is the program that kubectl asks for a plugin's completions.
const completer = "kubectl_complete-rig"

// Main runs a command line, whose first word is the program, and returns its exit code.
func Main(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	a := &app{raw: streams, out: terminal.NewScreen(streams.Out), notices: terminal.NewScreen(streams.ErrOut)}
	args := argv[1:]
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completer {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.out)
	root.SetErr(a.notices)
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(a.notices, "error:", err)
	}
	return exitCode(err)
}

// app is what the commands share.
type app struct {
	// raw is for output that is made safe elsewhere, or must stay exact.
	raw          genericiooptions.IOStreams
	out, notices *terminal.Screen
	kube         cluster.Flags
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-rig",
		Short:         "Check, run, watch and steer rigs, with or without a cluster",
		Version:       version(),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl rig"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	a.kube.Bind(root.PersistentFlags())
	// The other connection flags would bury a command's own.
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
			flag.Hidden = cmd != root && flag.Name != "namespace" && flag.Name != "context"
		})
		help(cmd, args)
	})

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Rigs", a.validate(), a.graph(), a.run())
	group("Reading a Session", a.tree(), a.logs(), a.output())
	group("Steering a Session", append(a.switches(), a.send(), a.approve(), a.deny(), a.closeAgent())...)
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: arity(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.out, "kubectl-rig", root.Version) },
	})
	return root
}

// version is the tag or commit that the binary was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}

func (a *app) cluster() (*cluster.Client, error) { return cluster.New(&a.kube, a.notices) }

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee %s --help", err, cmd.UseLine(), cmd.CommandPath())
}

func arity(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, fmt.Errorf("%s is missing", strings.Fields(cmd.Use)[1+len(args)]))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("%q is one argument too many; put quotes around text with spaces", args[most]))
		}
		return nil
	}
}

// formatFlag adds --output, and returns the way to the chosen one of formats.
func formatFlag[F any](cmd *cobra.Command, formats map[string]F) func() (F, error) {
	names := slices.Sorted(maps.Keys(formats))
	name := cmd.Flags().StringP("output", "o", "text", "Format: "+strings.Join(names, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return func() (F, error) {
		format, known := formats[*name]
		if !known {
			return format, fmt.Errorf("there is no format %q; use one of %s", *name, strings.Join(names, ", "))
		}
		return format, nil
	}
}

// onlyWith refuses flags that would do nothing, unless the condition holds.
func onlyWith(cmd *cobra.Command, holds bool, condition string, flags ...string) error {
	for _, flag := range flags {
		if !holds && cmd.Flags().Changed(flag) {
			return usageError(cmd, fmt.Errorf("--%s works only with %s", flag, condition))
		}
	}
	return nil
}
