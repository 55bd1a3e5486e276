// Bench measures Rigger as it ships: the real manager, with webhooks on and a
// synced store, against a real API server and a model on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

type scenario struct {
	name, about string
	run         func(context.Context, settings) error
}

var scenarios = []scenario{
	{"fan4", "a lead and four workers, against the API server's floor", benchFan4},
	{"library", "the same through the Go API, with the model in process", benchLibrary},
	{"paths", "each provider, MCP, A2A, approvals and kubectl, on small and large inputs", benchPaths},
	{"commands", "the command line, on small and large inputs", benchCommands},
	{"growth", "the cost of each child, turn, step, Loop and Session at ten times as many", benchGrowth},
	{"slow", "2,000 Sessions in flight with a 10 s model", benchSlow},
	{"rest", "10,000 idle or finished Sessions, and a restart", benchRest},
	{"overload", "20,000 Sessions at once, 512 long ones, and 100 whose tools or models return megabytes", benchOverload},
	{"fairness", "one namespace's Session beside another's 5,000", benchFairness},
	{"go", "the Go benchmarks: restore, the store, validate and transcripts", benchGo},
	{"churn", "ten minutes of Sessions that come and go; runs only when named", benchChurn},
}

// settings are the flags.
type settings struct {
	store     string
	pprofPort int
}

func main() {
	var s settings
	flag.StringVar(&s.store, "store", "", "postgres:// URL of an empty database to use in place of SQLite, for one scenario")
	flag.IntVar(&s.pprofPort, "pprof-port", 0, "Port on 127.0.0.1 for the manager's /debug/pprof")
	flag.Usage = printHelp
	flag.Parse()
	logf.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func printHelp() {
	fmt.Fprintln(os.Stderr, "Usage: bench [flags] [scenario...]")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", s.name, s.about)
	}
	flag.PrintDefaults()
}

func run(ctx context.Context, s settings, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name }) {
			return fmt.Errorf("there is no scenario %q; see -help", name)
		}
	}
	var errs []error
	for _, scenario := range scenarios {
		if ctx.Err() == nil && (slices.Contains(names, scenario.name) || len(names) == 0 && scenario.name != "churn") {
			fmt.Printf("\n%s: %s\n", scenario.name, scenario.about)
			if err := scenario.run(ctx, s); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", scenario.name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func row(name, format string, args ...any) {
	fmt.Printf("  %-40s %s\n", name, fmt.Sprintf(format, args...))
}
