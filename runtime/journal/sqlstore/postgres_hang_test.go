//go:build postgres

package sqlstore

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/journal"
)

// An append whose answer is lost has landed, and must not land again.
func survivesSilence(t *testing.T, address string) {
	var silent atomic.Bool
	mustOpen(t, address)
	s, err := open(t.Context(), relay(t, address, &silent), 2*time.Second)
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	w := create(t, s, "a", "1")
	require.NoError(t, w.Append(t.Context(), 1, records("2")))

	silent.Store(true)
	require.ErrorIs(t, w.Append(t.Context(), 2, records("3")), context.DeadlineExceeded)
	_, err = s.Stat(t.Context(), "a")
	require.ErrorIs(t, err, context.DeadlineExceeded)

	silent.Store(false)
	require.ErrorIs(t, w.Append(t.Context(), 2, records("3")), journal.ErrFenced)
	require.NoError(t, w.Append(t.Context(), 3, records("4")))
	assert.Equal(t, []string{"1", "2", "3", "4"}, read(t, s, "a", 0))
}

// relay returns another address for the server, at which its answers are dropped
// while silent is set.
func relay(t *testing.T, address string, silent *atomic.Bool) string {
	t.Helper()
	target, err := url.Parse(address)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target.Host)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pipe(server, client)
			go pipe(muted{client, silent}, server)
		}
	}()
	relayed := *target
	relayed.Host = listener.Addr().String()
	return relayed.String()
}

func pipe(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

type muted struct {
	net.Conn
	silent *atomic.Bool
}

func (m muted) Write(data []byte) (int, error) {
	if m.silent.Load() {
		return len(data), nil
	}
	return m.Conn.Write(data)
}
