package main

import (
	"log/slog"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

// ballast is never touched, so it takes no memory. It counts as live heap, which
// keeps a small heap from being collected many times a second.
var ballast []byte //nolint:unused // Being there is its use.

// setUpProcess sends every library's log to one JSON stream, and makes the
// garbage collector work harder before the container's memory limit is reached.
func setUpProcess(level slog.Level) {
	handler := slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	slog.SetDefault(slog.New(handler))
	logf.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))

	ballast = make([]byte, 16<<20)
	if _, err := memlimit.Set(); err != nil {
		slog.Info("Running without a memory limit", "cause", err)
	}
}
