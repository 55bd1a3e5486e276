// Command kubectl-rig checks, runs, watches and steers rigs, with or without a
// cluster. On the PATH it also runs as "kubectl rig".
package main

import (
	"context"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/command"
)

func main() {
	// What client-go would log comes back as errors too, and would tear the live tree.
	klog.SetLogger(logr.Discard())
	os.Exit(command.Main(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
