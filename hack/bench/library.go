package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
)

func benchLibrary(ctx context.Context, s settings) (err error) {
	dir, err := os.MkdirTemp("", "rigger-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	store, err := sqlstore.Open(ctx, cmp.Or(s.store, filepath.Join(dir, "journal.db")))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	model := loop.WithInference(scripted.New(play), inference.Model{Name: "m"})
	worker, workerErr := loop.Define(loop.WithName("worker"), loop.WithInstructions(roleWorker), model)
	lead, leadErr := loop.Define(loop.WithName("lead"), loop.WithInstructions(roleLead), model, loop.WithDelegates("worker"))
	team, err := rig.Define(rig.WithLoops(lead, worker), rig.WithPrimers("lead"), rig.WithSessionStore(store))
	if err := errors.Join(workerErr, leadErr, err); err != nil {
		return err
	}
	run := func() error {
		_, err := team.Run(ctx, "4")
		return err
	}

	const sessions = 10_000
	began := time.Now()
	if err := inParallel(sessions, 64, func(int) error { return run() }); err != nil {
		return err
	}
	row("throughput, 64 at once", "%.0f sessions/s (goal 750)", sessions/time.Since(began).Seconds())
	median, err := medianOf(400, func() (time.Duration, error) { return timed(run) })
	row("median latency, one at a time", "%.2f ms", millis(median))
	return err
}

// benchGo runs the benchmarks that live beside their packages.
func benchGo(ctx context.Context, _ settings) error {
	cmd := exec.CommandContext(ctx, "go", "test", "-p=1", "-vet=off", "-run=^$", "-bench=.", "-benchmem",
		"./runtime/session", "./runtime/inference/...", "./runtime/journal/sqlstore", "./controllers/transcripts", "./cmd/kubectl-rig/...")
	cmd.Dir, cmd.Stdout, cmd.Stderr = devcluster.Path(), os.Stdout, os.Stderr
	return cmd.Run()
}
