package devcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Manager is one replica. Nothing restarts it unasked. Its methods other than
// Start are about its latest process.
type Manager struct {
	// Name is manager-0, manager-1 and so on. It is also the process's POD_NAME.
	Name string

	operator *Operator
	process  atomic.Pointer[process]
}

// Start runs a new process from the Deployment as it stands now, and waits until
// it is ready. If the process ends first, the error holds the end of its log.
func (m *Manager) Start(ctx context.Context) error {
	if p := m.process.Load(); p != nil && p.running() {
		return fmt.Errorf("%s is already running", m.Name)
	}
	o := m.operator
	pod, err := o.podSpec(ctx)
	if err != nil {
		return err
	}
	cmd, err := o.command(ctx, pod, m.Name)
	if err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, "--allow-egress=127.0.0.0/8,::1/128")
	if o.opts.Store != "" {
		cmd.Args = append(cmd.Args, "--store="+o.opts.Store)
	}
	cmd.Args = append(cmd.Args, o.opts.Args...)
	cmd.Env = append(cmd.Env, o.opts.Env...)

	p, err := startProcess(cmd, m.LogPath(), time.Duration(*pod.TerminationGracePeriodSeconds)*time.Second)
	if err != nil {
		return fmt.Errorf("start %s (has `make build` run?): %w", m.Name, err)
	}
	m.process.Store(p)
	if err := replaceFile(m.file("pid"), []byte(strconv.Itoa(m.PID())+"\n")); err != nil {
		return err
	}
	return m.AwaitReady(ctx)
}

// AwaitReady waits until the readiness probe passes.
func (m *Manager) AwaitReady(ctx context.Context) error {
	p := m.process.Load()
	err := await(ctx, m.Name, func(context.Context) error {
		if p.running() && m.endpoint() == nil {
			return fmt.Errorf("it is not ready; see %s", m.LogPath())
		}
		return nil
	})
	if err == nil && !p.running() {
		return m.exitError(p)
	}
	return err
}

// Stop sends SIGTERM and waits, as a kubelet does: after the Pod's grace period it
// kills. It fails unless the process ends cleanly or had ended before.
func (m *Manager) Stop() error {
	p := m.process.Load()
	if p == nil {
		return nil
	}
	defer os.Remove(m.file("pid"))
	if !p.running() {
		return nil
	}
	p.terminate()
	if !p.cmd.ProcessState.Success() {
		return m.exitError(p)
	}
	return nil
}

// Restart stops the manager, if it is running, and starts it.
func (m *Manager) Restart(ctx context.Context) error {
	if err := m.Stop(); err != nil {
		return err
	}
	return m.Start(ctx)
}

// Kill sends SIGKILL and waits for the process to end.
func (m *Manager) Kill() error {
	if err := m.Signal(syscall.SIGKILL); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-m.Exited()
	return nil
}

// Signal sends a signal, such as SIGSTOP or SIGCONT. The manager gets no webhook
// calls from then until its readiness probe next passes.
func (m *Manager) Signal(signal os.Signal) error { return m.process.Load().signal(signal) }

// Exited is closed when the process has ended.
func (m *Manager) Exited() <-chan struct{} { return m.process.Load().alive.Done() }

// PID returns the id of the process.
func (m *Manager) PID() int { return m.process.Load().cmd.Process.Pid }

// MetricsURL returns the URL of the process's Prometheus metrics.
func (m *Manager) MetricsURL() string { return "http://" + m.process.Load().metrics + "/metrics" }

// LogPath returns the file that each of the replica's processes appends to.
func (m *Manager) LogPath() string { return m.file("log") }

func (m *Manager) file(extension string) string {
	return filepath.Join(m.operator.opts.Dir, m.Name+"."+extension)
}

// endpoint returns nil unless the manager is ready.
func (m *Manager) endpoint() *endpoint {
	if p := m.process.Load(); p != nil {
		return p.endpoint()
	}
	return nil
}

func (m *Manager) exitError(p *process) error {
	const lastLines = 5
	log, _ := os.ReadFile(m.LogPath())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s ended (%s); %s ends with:\n%s",
		m.Name, p.cmd.ProcessState, m.LogPath(), strings.Join(lines[max(0, len(lines)-lastLines):], "\n"))
}
