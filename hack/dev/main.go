// Command dev runs a local control plane and the manager until it is signalled.
// It is what `make dev` runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/hack/devcluster"
)

const restartDelay = time.Second

func main() {
	var opts devcluster.Options
	flag.StringVar(&opts.Dir, "dir", ".dev", "directory for the kubeconfig, logs and data")
	flag.IntVar(&opts.Replicas, "replicas", 1, "number of managers; more than one needs PostgreSQL")
	flag.StringVar(&opts.Store, "store", "", "SQLite file or postgres:// URL (default journal.db in the directory)")
	flag.Parse()
	opts.Args = flag.Args()
	logf.SetLogger(logr.Discard())

	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
		os.Exit(1)
	}
}

func run(opts devcluster.Options) error {
	if opts.Replicas < 1 {
		return errors.New("REPLICAS must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Dying of a closed pipe would orphan the cluster's processes.
	signal.Ignore(syscall.SIGPIPE)

	cluster, err := devcluster.Start(ctx, opts)
	if err != nil {
		return err
	}
	fmt.Printf("ready: export KUBECONFIG=%s\n", cluster.Kubeconfig)

	var supervisors sync.WaitGroup
	for _, manager := range cluster.Managers() {
		supervisors.Go(func() { supervise(ctx, manager) })
	}
	supervisors.Wait()
	return cluster.Stop()
}

// supervise restarts a manager whenever it ends, until ctx does.
func supervise(ctx context.Context, manager *devcluster.Manager) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-manager.Exited():
		}
		fmt.Printf("%s ended, and restarts in %s\n", manager.Name, restartDelay)
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
		if err := manager.Start(ctx); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
}
