package command

import (
	"errors"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/cluster"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
)

var (
	errFailed      = errors.New("the Session failed")
	errCancelled   = errors.New("the Session was cancelled")
	errTimeout     = errors.New("--timeout has passed")
	errInterrupted = errors.New("interrupted")
)

const exitCodesHelp = `Exit codes:
    0  the Session succeeded, and its whole answer is on stdout
    1  the command could not do its job
    2  the Session failed
    3  the Session was cancelled or deleted
    4  --timeout passed
    5  the answer does not meet --expect
    6  a local Session needs an approval, and there is no terminal
    7  the answer on stdout is cut
    8  --exclusive found an unfinished Session
  130  the command was interrupted`

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 2
	case errors.Is(err, errCancelled), errors.Is(err, run.ErrDeleted):
		return 3
	case errors.Is(err, errTimeout):
		return 4
	case errors.Is(err, run.ErrUnexpected):
		return 5
	case errors.Is(err, run.ErrUnattended):
		return 6
	case errors.Is(err, run.ErrCut):
		return 7
	case errors.Is(err, cluster.ErrBusy):
		return 8
	case errors.Is(err, errInterrupted):
		return 130
	default:
		return 1
	}
}
