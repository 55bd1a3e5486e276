package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/hack/devcluster"
)

// cluster runs config/default. Tests that disturb its manager are not parallel,
// and leave it ready.
var cluster *devcluster.Cluster

func TestMain(m *testing.M) {
	logf.SetLogger(logr.Discard())
	if err := runWithCluster(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithCluster(m *testing.M) error {
	dir, err := os.MkdirTemp("", "rigger-e2e-")
	if err != nil {
		return err
	}
	if cluster, err = devcluster.Start(context.Background(), devcluster.Options{Dir: dir}); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.Join(fmt.Errorf("the cluster's logs are in %s", dir), cluster.Stop())
	}
	return errors.Join(cluster.Stop(), os.RemoveAll(dir))
}
