// Command demo applies config/samples to a local control plane and shows what
// comes of it. It is what `make demo` runs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/hack/devcluster"
)

func main() {
	logf.SetLogger(logr.Discard())
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Dying of a closed pipe would orphan the cluster's processes.
	signal.Ignore(syscall.SIGPIPE)

	model, err := chooseModel()
	if err != nil {
		return err
	}
	defer model.close()
	dir, err := os.MkdirTemp("", "rigger-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Printf("Starting etcd, kube-apiserver and the manager. The model is %q.\n", model.name)
	cluster, err := devcluster.Start(ctx, devcluster.Options{Dir: dir, Args: model.managerArgs})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	t := tour{cluster: cluster, model: model, dir: dir}
	for _, step := range []func(context.Context) error{t.applySample, t.applyBrokenRig, t.showSession} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
