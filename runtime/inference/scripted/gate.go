package scripted

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// patience bounds a test's wait for calls, so that it fails and does not hang.
const patience = time.Minute

// Gate holds calls until it is opened, so that a test can act while they are in
// flight. It is safe for concurrent use.
type Gate struct {
	opened chan struct{}
	open   sync.Once

	mu                        sync.Mutex
	arrived, waiting, aborted int
	// changed is closed, and replaced, when a count changes.
	changed chan struct{}
}

// NewGate returns a Gate that is shut.
func NewGate() *Gate { return &Gate{opened: make(chan struct{}), changed: make(chan struct{})} }

// Open lets every call through, from now on.
func (g *Gate) Open() { g.open.Do(func() { close(g.opened) }) }

// Then plays script once the Gate is open.
func (g *Gate) Then(script Script) Script {
	return func(ctx context.Context, req Request) (inference.Reply, error) {
		if err := g.Pass(ctx); err != nil {
			return inference.Reply{}, err
		}
		return script(ctx, req)
	}
}

// Pass holds any other call, such as a tool's. It fails if ctx ends first.
func (g *Gate) Pass(ctx context.Context) error {
	g.update(func() { g.arrived++; g.waiting++ })
	select {
	case <-g.opened:
		g.update(func() { g.waiting-- })
		return nil
	case <-ctx.Done():
		g.update(func() { g.waiting--; g.aborted++ })
		return ctx.Err()
	}
}

// Waiting counts the calls that are held now.
func (g *Gate) Waiting() int {
	n, _ := g.read(&g.waiting)
	return n
}

// Aborted counts the calls whose context ended while they were held.
func (g *Gate) Aborted() int {
	n, _ := g.read(&g.aborted)
	return n
}

// AwaitArrived returns once n calls in all have come, or else fails the test.
func (g *Gate) AwaitArrived(t testing.TB, n int) {
	t.Helper()
	g.await(t, &g.arrived, n, "arrived")
}

// AwaitAborted returns once n calls in all have been aborted, or else fails the test.
func (g *Gate) AwaitAborted(t testing.TB, n int) {
	t.Helper()
	g.await(t, &g.aborted, n, "were aborted")
}

func (g *Gate) await(t testing.TB, count *int, want int, what string) {
	t.Helper()
	timeout := time.After(patience)
	for n, changed := g.read(count); n < want; n, changed = g.read(count) {
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("only %d of %d calls %s", n, want, what)
		}
	}
}

func (g *Gate) read(count *int) (int, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return *count, g.changed
}

func (g *Gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	close(g.changed)
	g.changed = make(chan struct{})
}
