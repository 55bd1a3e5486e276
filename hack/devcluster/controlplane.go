package devcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
)

const assetsVariable = "KUBEBUILDER_ASSETS"

// ControlPlane is an etcd and a kube-apiserver with nothing installed.
type ControlPlane struct {
	// Config, Client and the file Kubeconfig are an administrator's.
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string

	env  *envtest.Environment
	lock *flock.Flock
	log  *os.File
}

// StartControlPlane starts a control plane that keeps its data, log and
// kubeconfig in dir.
func StartControlPlane(dir string) (*ControlPlane, error) {
	if os.Getenv(assetsVariable) == "" {
		return nil, fmt.Errorf("%s must name a directory with etcd, kube-apiserver and kubectl; the make targets see to that", assetsVariable)
	}
	dir, err := makeDir(dir)
	if err != nil {
		return nil, err
	}
	p := &ControlPlane{Kubeconfig: filepath.Join(dir, "kubeconfig"), lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := p.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("a cluster is already running in %s: stop it, or choose another directory", dir)
	}
	if err := p.start(dir); err != nil {
		return nil, errors.Join(fmt.Errorf("start the control plane in %s: %w", dir, err), p.Stop())
	}
	return p, nil
}

func (p *ControlPlane) start(dir string) (err error) {
	if p.log, err = os.Create(filepath.Join(dir, "control-plane.log")); err != nil {
		return err
	}
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types)); err != nil {
		return err
	}
	p.env = &envtest.Environment{
		Scheme:                   types,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlane: envtest.ControlPlane{
			Etcd:      &envtest.Etcd{DataDir: filepath.Join(dir, "etcd"), Out: p.log, Err: p.log},
			APIServer: &envtest.APIServer{Out: p.log, Err: p.log},
		},
	}
	// Without this, one `kubectl get --watch` left open holds up Stop for a minute.
	p.env.ControlPlane.APIServer.Configure().Set("shutdown-watch-termination-grace-period", "1s")
	if err := transcripttest.EnableAggregation(p.env.ControlPlane.APIServer, dir); err != nil {
		return err
	}
	if p.Config, err = p.env.Start(); err != nil {
		return err
	}
	if p.Client, err = client.NewWithWatch(p.Config, client.Options{Scheme: types}); err != nil {
		return err
	}
	return os.WriteFile(p.Kubeconfig, p.env.KubeConfig, 0o600)
}

// Stop ends the control plane's processes.
func (p *ControlPlane) Stop() error {
	var err error
	if p.env != nil {
		err = errors.Join(p.env.Stop(), p.log.Close())
	}
	return errors.Join(err, p.lock.Unlock())
}

// Kubectl runs kubectl as the administrator, as [ControlPlane.Run] does.
func (p *ControlPlane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return p.Run(ctx, filepath.Join(os.Getenv(assetsVariable), "kubectl"), args...)
}

// Run runs a program against this cluster, as the administrator. It returns the
// standard output; an error holds the standard error.
func (p *ControlPlane) Run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+p.Kubeconfig, "KUBECACHEDIR="+filepath.Join(filepath.Dir(p.Kubeconfig), "cache"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// makeDir creates dir if need be, and returns its absolute path.
func makeDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}
