// Package devcluster runs Rigger on loopback, as near to a real installation as
// is possible without a container runtime.
//
// The control plane is a real etcd and kube-apiserver with RBAC on. What is
// installed there is what Rigger ships. In place of a kubelet, the package reads
// the installed Deployment and runs bin/manager with its arguments, environment,
// volumes and ServiceAccount. In place of kube-proxy, it spreads the webhook
// Service's connections over the managers that are ready.
//
// Run `make build` first, and name the control plane's binaries in
// KUBEBUILDER_ASSETS, as the Makefile does.
package devcluster

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Cluster is a control plane with Rigger installed and running.
type Cluster struct {
	*ControlPlane
	*Operator
}

// Start starts a control plane, applies config/default with kubectl, and returns
// once the managers are ready and the webhooks answer. The context bounds only
// the start.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	plane, err := StartControlPlane(opts.Dir)
	if err != nil {
		return nil, err
	}
	if _, err := plane.Kubectl(ctx, "apply", "--kustomize", Path("config", "default")); err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	operator, err := RunOperator(ctx, plane, opts)
	if err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	return &Cluster{plane, operator}, nil
}

// Stop ends every process of the cluster. Its directory stays, and a later Start
// there resumes with the same objects and journals.
func (c *Cluster) Stop() error {
	return errors.Join(c.Operator.Stop(), c.ControlPlane.Stop())
}

// Path returns the absolute path of a file in the checkout that holds the
// working directory. It panics outside of one.
func Path(elem ...string) string {
	return filepath.Join(root(), filepath.Join(elem...))
}

var root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/rigger-dev/rigger").Output()
	if err != nil {
		panic(fmt.Errorf("find the Rigger checkout: %w", err))
	}
	return strings.TrimSpace(string(out))
})
