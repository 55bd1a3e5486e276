package sessions

import (
	"cmp"
	"errors"
	"runtime/debug"
	"time"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/session"
)

// memoryPerHistoryByte allows for a history's copy in the model call in flight, for
// the garbage collector's room to work, and for the rest of the operator.
const memoryPerHistoryByte = 5

// Options are the operator's ceilings on Sessions, and its hooks. Zero takes the
// default, which for most is in DefaultOptions.
type Options struct {
	// MaxRunning and MaxRunningPerNamespace bound the Sessions that have calls in
	// flight. The rest are Queued.
	MaxRunning, MaxRunningPerNamespace int
	// MaxHistoryBytes bounds the histories that those Sessions hold in memory on this
	// replica. The default follows the Go runtime's memory limit.
	MaxHistoryBytes int64
	// MaxJournalBytes fails a Session whose journal outgrows it.
	MaxJournalBytes int64
	// DrainTimeout is how long calls in flight may go on after a suspend, a
	// handover or the manager's stop.
	DrainTimeout time.Duration
	// SweepGrace is how long a journal is kept once it is found to have no Session,
	// which leaves time to restore the Session from a backup.
	SweepGrace time.Duration

	// Share says which Sessions are this replica's. The default is all of them.
	Share Share
	// Observe, if set, is called at each load of a Session, which it must not keep.
	// What it returns is used as a session.Config's Observer.
	Observe func(*v1alpha1.Session) func(session.Update)
}

// DefaultOptions returns the options of an operator that was given no flags.
func DefaultOptions() Options {
	return Options{
		MaxRunning:             512,
		MaxRunningPerNamespace: 256,
		MaxJournalBytes:        256 << 20,
		DrainTimeout:           session.DefaultDrainTimeout,
		SweepGrace:             time.Hour,
		Share:                  everything{},
	}
}

func (o Options) complete() (Options, error) {
	d := DefaultOptions()
	o.MaxRunning = cmp.Or(o.MaxRunning, d.MaxRunning)
	o.MaxRunningPerNamespace = cmp.Or(o.MaxRunningPerNamespace, d.MaxRunningPerNamespace)
	o.MaxHistoryBytes = cmp.Or(o.MaxHistoryBytes, debug.SetMemoryLimit(-1)/memoryPerHistoryByte)
	o.MaxJournalBytes = cmp.Or(o.MaxJournalBytes, d.MaxJournalBytes)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, d.DrainTimeout)
	o.SweepGrace = cmp.Or(o.SweepGrace, d.SweepGrace)
	if o.Share == nil {
		o.Share = d.Share
	}
	if o.MaxRunning < 0 || o.MaxRunningPerNamespace < 0 || o.MaxHistoryBytes < 0 || o.MaxJournalBytes < 0 || o.DrainTimeout < 0 || o.SweepGrace < 0 {
		return o, errors.New("the ceilings and timeouts of Sessions cannot be negative; use 0 for the default")
	}
	return o, nil
}
