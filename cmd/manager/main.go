// Command manager runs the Rigger operator: its webhooks, reconcilers and Sessions.
package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

func main() {
	if err := newCommand().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:          "manager",
		Short:        "Run the Rigger operator",
		Version:      version(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := opts.complete(); err != nil {
				return err
			}
			setUpProcess(opts.logLevel)
			return run(cmd.Context(), &opts)
		},
	}
	opts.addFlags(cmd.Flags())
	cmd.AddCommand(newCopyCommand(), newBackupCommand())
	cmd.CompletionOptions.DisableDefaultCmd = true
	return cmd
}

// version is the tag or commit that the binary was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
