package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

const (
	namespace   = "default"
	modelSecret = `{apiVersion: v1, kind: Secret, metadata: {name: model}, stringData: {key: benchmark}}`
)

// lab is a fresh cluster with a team and a model.
type lab struct {
	*devcluster.Cluster
	dir      string
	config   *rest.Config
	dynamic  dynamic.Interface
	modelURL string
	// delay is how long the model takes over each call.
	delay    atomic.Int64
	sessions *driver
}

// withLab runs a scenario in a lab whose manager has these further arguments.
func withLab(ctx context.Context, s settings, args []string, scenario func(*lab) error) (err error) {
	l := &lab{}
	if l.dir, err = os.MkdirTemp("", "rigger-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(l.dir)) }()
	model := httptest.NewServer(scripted.New(delayed(&l.delay, play)))
	defer model.Close()
	l.modelURL = model.URL

	args = append(args, fmt.Sprint("--pprof-port=", s.pprofPort))
	if l.Cluster, err = devcluster.Start(ctx, devcluster.Options{Dir: l.dir, Store: s.store, Args: args}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Stop()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := l.prepare(ctx); err != nil {
		return err
	}
	return scenario(l)
}

func (l *lab) prepare(ctx context.Context) (err error) {
	l.config = rest.CopyConfig(l.Config)
	l.config.QPS, l.config.WarningHandler = -1, rest.NoWarnings{}
	if l.dynamic, err = dynamic.NewForConfig(l.config); err != nil {
		return err
	}
	if err := l.apply(ctx, floorCRD); err != nil {
		return err
	}
	// The API server slows creates during a CRD's first five seconds.
	if err := sleep(ctx, 6*time.Second); err != nil {
		return err
	}
	if err := l.apply(ctx, l.team()...); err != nil {
		return err
	}
	if l.sessions, err = newDriver(ctx, l.dynamic, v1alpha1.GroupVersion.WithKind("Session")); err != nil {
		return err
	}
	_, err = l.sessions.burst(ctx, 200, clients, fan4)
	return err
}

// team is the Rigs that every lab has.
func (l *lab) team() []string {
	return []string{
		modelSecret,
		manifest("Loop", "worker", "instructions: "+roleWorker),
		manifest("Loop", "lead", "instructions: "+roleLead+", delegates: [worker]"),
		manifest("Loop", "writer", "instructions: "+roleWriter),
		l.rig("fan4", "", "lead", "worker"),
		l.rig("writer", "", "writer"),
	}
}

func manifest(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", v1alpha1.GroupVersion, kind, name, spec)
}

// rig has the first of its Loops as primer.
func (l *lab) rig(name string, provider v1alpha1.Provider, loops ...string) string {
	connection := fmt.Sprintf("baseURL: %q, apiKeySecretRef: {name: model, key: key}", l.modelURL)
	if provider != "" {
		connection += ", provider: " + string(provider)
	}
	return manifest("Rig", name, fmt.Sprintf("loops: [%s], primers: [%s], limits: {quota: 1000}, model: {name: m, contextWindow: 10000000, %s}",
		strings.Join(loops, ","), loops[0], connection))
}

// save returns the path of a file that holds the manifests until the next are saved.
func (l *lab) save(manifests ...string) (string, error) {
	path := filepath.Join(l.dir, "manifests.yaml")
	return path, os.WriteFile(path, []byte("---\n"+strings.Join(manifests, "\n---\n")), 0o600)
}

func (l *lab) apply(ctx context.Context, manifests ...string) error {
	path, err := l.save(manifests...)
	if err == nil {
		_, err = l.Kubectl(ctx, "apply", "--server-side", "--filename", path)
	}
	return err
}

// command times kubectl-rig.
func (l *lab) command(ctx context.Context, args ...string) (time.Duration, error) {
	return timed(func() error {
		_, err := l.Run(ctx, devcluster.Path("bin", "kubectl-rig"), args...)
		return err
	})
}

func (l *lab) manager() *devcluster.Manager { return l.Managers()[0] }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
