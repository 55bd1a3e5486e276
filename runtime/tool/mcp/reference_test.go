//go:build mcpreference

package mcp_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/tool/mcp"
)

// startReference runs the reference server on a loopback port, any if it is "0".
func startReference(t *testing.T, mode, port string) (actualPort string, kill func()) {
	entry := os.Getenv("MCP_REFERENCE_SERVER")
	require.NotEmpty(t, entry, "set MCP_REFERENCE_SERVER to dist/index.js of server-everything, or run make test-mcp")
	cmd := exec.Command("node", "--require", "./testdata/loopback.cjs", entry, mode)
	cmd.Env, cmd.Stderr = []string{"PORT=" + port, "PATH=" + os.Getenv("PATH")}, t.Output()
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)

	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "listening 127.0.0.1 "); ok {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return port, kill
		}
	}
	require.FailNow(t, "the reference server ended before it listened")
	return "", nil
}

func TestReferenceServerRestartedMidway(t *testing.T) {
	for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			port, kill := startReference(t, mode, "0")
			cfg := config("http://127.0.0.1:"+port+path,
				mcp.Rule{Name: "echo"}, mcp.Rule{Name: "get-s*"}, mcp.Rule{Name: "get-tiny-image"})
			cfg.Endpoint.Transport = endpoint.NewTransport()
			set := open(t, cfg)

			defs, err := set.List(t.Context(), session)
			require.NoError(t, err)
			var names []string
			for _, def := range defs {
				names = append(names, def.Name)
			}
			assert.Equal(t, []string{"echo", "get-structured-content", "get-sum", "get-tiny-image"}, names)
			requireText(t, set, call("echo", `{"message":"before"}`), "Echo: before")

			kill()
			_, err = set.List(t.Context(), "another")
			require.ErrorIs(t, err, tool.ErrUnreachable)
			startReference(t, mode, port)
			requireText(t, set, call("echo", `{"message":"after"}`), "Echo: after")

			result, err := set.Call(t.Context(), call("get-structured-content", `{"location":"Chicago"}`))
			require.NoError(t, err)
			assert.Equal(t, 1, strings.Count(result.Text, `"temperature"`), result.Text)
			result, err = set.Call(t.Context(), call("get-tiny-image", "{}"))
			require.NoError(t, err)
			assert.Contains(t, result.Text, "[image omitted: image/png")
			result, err = set.Call(t.Context(), call("get-sum", `{"a":"one"}`))
			require.NoError(t, err)
			assert.True(t, result.IsError, result.Text)
		})
	}
}
