//go:build unix

package command_test

import (
	"io"
	"os"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// atTerminal starts a command on a pseudo-terminal, after a person has typed ahead.
func atTerminal(t *testing.T, ahead string, args ...string) (_ *process, keys *os.File) {
	keys, tty, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = keys.Close(), tty.Close() })
	require.NoError(t, pty.Setsize(keys, &pty.Winsize{Cols: 80, Rows: 24}))
	_, err = keys.WriteString(ahead)
	require.NoError(t, err)

	screen := newStream()
	go func() { _, _ = io.Copy(screen, keys) }()
	p := &process{stdout: screen, stderr: screen}
	p.start(t, genericiooptions.IOStreams{In: tty, Out: tty, ErrOut: tty}, args)
	return p, keys
}

func TestATerminalGetsALiveTreeAndAQuestionThatTypingAheadCannotAnswer(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		worker := scripted.Steps(scripted.Does(scripted.Call("patch", scripted.Args{"note": "\u009b2J"})), scripted.Says("Done\x1b[2J."))
		s := open(t, delegating(worker, "ada"))
		p, keys := atTerminal(t, "y\n", s.args("run", "team", "Go.")...)
		p.stdout.await(t, "Approve?")
		assert.Regexp(t, `└─ ada \(worker\) +needs approval`, p.stdout.String())

		_, err := keys.WriteString("n\n")
		require.NoError(t, err)
		p.wait(t, 0)
		p.stdout.await(t, `Done\u001b[2J.`+"\r\n")
		assert.Empty(t, s.tools.Calls())
		assert.NotRegexp(t, "\x1b\\[2J|\u009b", p.stdout.String())
	})
}

func TestApproveAsksAtATerminal(t *testing.T) {
	t.Parallel()
	s := onThisMachine(t, delegating(patching(scripted.Args{}), "ada"))
	s.rig(t, 6, "run", "team", "Go.", "--name", "fix")
	approve := func(reply string, code int) {
		p, keys := atTerminal(t, "", s.args("approve", "fix", "patch")...)
		p.stdout.await(t, "[y/N]")
		_, err := keys.WriteString(reply)
		require.NoError(t, err)
		p.wait(t, code)
	}
	approve("\n", 1)
	approve("y\n", 0)
	assert.Contains(t, s.rig(t, 1, "approve", "fix").stderr, "no approval is pending")
}
