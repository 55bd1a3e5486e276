package devcluster

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// These match the Deployment's readiness probe.
const (
	probePeriod  = 2 * time.Second
	probeTimeout = 5 * time.Second
)

// process is one run of the manager, and its readiness.
type process struct {
	cmd                      *exec.Cmd
	grace                    time.Duration
	webhook, probes, metrics string
	// alive ends with the process.
	alive context.Context

	mu      sync.Mutex
	serving *endpoint
	// signals counts those sent, so that a probe from before one is not believed.
	signals  int
	withdraw context.CancelFunc
}

// startProcess starts cmd with its servers on free loopback ports.
func startProcess(cmd *exec.Cmd, logPath string, grace time.Duration) (*process, error) {
	p := &process{cmd: cmd, grace: grace, withdraw: func() {}}
	if err := pickAddresses(&p.webhook, &p.probes, &p.metrics); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(p.webhook)
	// The last of a repeated flag wins, so only the metrics can be moved.
	cmd.Args = slices.Insert(cmd.Args, 1, "--metrics-bind-address="+p.metrics)
	cmd.Args = append(cmd.Args, "--webhook-host="+host, "--webhook-port="+port, "--health-probe-bind-address="+p.probes)

	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	// Ctrl-C must not reach the manager: with the SIGTERM that follows, it would skip its drain.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	alive, ended := context.WithCancel(context.Background())
	p.alive = alive
	go func() {
		defer ended()
		_ = cmd.Wait()
	}()
	go p.probeWhileAlive()
	return p, nil
}

func pickAddresses(addresses ...*string) error {
	for _, address := range addresses {
		listener, err := listen()
		if err != nil {
			return err
		}
		// Held until the end, so that no port is picked twice.
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return nil
}

func (p *process) running() bool { return p.alive.Err() == nil }

func (p *process) signal(signal os.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signals++
	p.withdraw()
	return p.cmd.Process.Signal(signal)
}

// terminate ends the process, frozen or not, within its grace period.
func (p *process) terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	kill := time.AfterFunc(p.grace, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	<-p.alive.Done()
}

func (p *process) endpoint() *endpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.serving == nil || p.serving.ready.Err() != nil {
		return nil
	}
	return p.serving
}

func (p *process) probeWhileAlive() {
	for p.running() {
		p.probe()
		if e := p.endpoint(); e != nil {
			select {
			case <-e.ready.Done():
			case <-time.After(probePeriod):
			}
		}
		time.Sleep(pollInterval)
	}
}

var prober = &http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

func (p *process) probe() {
	p.mu.Lock()
	signals := p.signals
	p.mu.Unlock()

	response, err := prober.Get("http://" + p.probes + "/readyz")
	if err == nil {
		_ = response.Body.Close()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil || response.StatusCode != http.StatusOK || signals != p.signals:
		p.withdraw()
	case p.serving == nil || p.serving.ready.Err() != nil:
		p.serving = &endpoint{address: p.webhook}
		p.serving.ready, p.withdraw = context.WithCancel(p.alive)
	}
}
