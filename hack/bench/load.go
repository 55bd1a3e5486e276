package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

func benchSlow(ctx context.Context, s settings) error {
	const sessions, arrival, delay, callsInSequence = 2000, 20 * time.Second, 10 * time.Second, 3
	return withLab(ctx, s, []string{"--max-running=2000", "--max-running-per-namespace=2000"}, func(l *lab) error {
		l.delay.Store(int64(delay))
		times := make([]time.Duration, sessions)
		err := inParallel(sessions, sessions, func(i int) (err error) {
			if err = sleep(ctx, arrival*time.Duration(i)/sessions); err == nil {
				times[i], err = l.sessions.one(ctx, fan4)
			}
			return err
		})
		p95 := percentile(times, 95)
		row("95th percentile", "%.2f s: %.3f times the models' own (goal 1.1)", p95.Seconds(), float64(p95)/float64(callsInSequence*delay))
		row("peak memory", "%s (goal 1024 MiB)", l.peakMemory())
		return err
	})
}

func benchRest(ctx context.Context, s settings) error {
	const each = 5000
	return withLab(ctx, s, nil, func(l *lab) error {
		_, finishedErr := l.sessions.burst(ctx, each, clients, fan4)
		_, idleErr := l.sessions.burst(ctx, each, clients, spec{"rig": "fan4", "input": "4", "interactive": true})
		// The Go runtime takes up to two minutes to collect what a burst has left.
		if err := errors.Join(finishedErr, idleErr, l.watchRest(ctx, "two minutes after the burst", 130*time.Second)); err != nil {
			return err
		}

		if err := l.manager().Kill(); err != nil {
			return err
		}
		took, err := timed(func() error {
			if err := errors.Join(l.manager().Start(ctx), l.AwaitWebhooks(ctx)); err != nil {
				return err
			}
			_, err := l.sessions.one(ctx, fan4)
			return err
		})
		row("restart to a new Session's finish", "%.1f s (goal 10 s)", took.Seconds())
		return errors.Join(err, l.watchRest(ctx, "after the restart", 20*time.Second))
	})
}

// watchRest counts writes from now, and CPU once the manager has had time to settle.
func (l *lab) watchRest(ctx context.Context, when string, settle time.Duration) error {
	const window = 20 * time.Second
	writes := l.sessions.writes.Load()
	err := sleep(ctx, settle)
	before := l.usage(ctx)
	err = errors.Join(err, sleep(ctx, window))
	after := l.usage(ctx)
	row(when, "%d writes, %.0f reconciles, %.2f%% of a core, %.0f MiB (goal 200 MiB)",
		l.sessions.writes.Load()-writes, after.reconciles-before.reconciles, 100*float64(after.cpu-before.cpu)/float64(window), after.residentMiB)
	return errors.Join(err, before.err, after.err)
}

func benchOverload(ctx context.Context, s settings) error {
	flood := withLab(ctx, s, nil, func(l *lab) error {
		l.delay.Store(int64(500 * time.Millisecond)) // So that they arrive faster than they can finish.
		rate, err := l.sessions.burst(ctx, 20_000, 4*clients, fan4)
		row("20,000 at once, 0.5 s model", "%.0f/s, peak memory %s (limit 1024 MiB)", rate, l.peakMemory())
		return err
	})
	errs := []error{flood}
	for _, load := range []heavyLoad{
		{name: "512 histories that grow to 1.6 MB", rig: "catalog", input: "60000 24", sessions: 512, clients: clients,
			delay: time.Second, args: []string{"--max-running-per-namespace=512"}},
		{name: "100 tools that return 5 MB", rig: "tool", input: "5000000", sessions: 100, clients: 100},
		{name: "the same over SSE", rig: "sse", input: "5000000", sessions: 100, clients: 100},
		{name: "100 models that answer with 2 MB", rig: "writer", input: "2000000", sessions: 100, clients: 100},
	} {
		errs = append(errs, load.run(ctx, s))
	}
	return errors.Join(errs...)
}

// heavyLoad is a burst of large Sessions, in a lab of its own so that the peak of
// memory is its own too.
type heavyLoad struct {
	name, rig, input  string
	sessions, clients int
	// delay is the model's, and args are the manager's.
	delay time.Duration
	args  []string
}

func (h heavyLoad) run(ctx context.Context, s settings) error {
	return withLab(ctx, s, h.args, func(l *lab) error {
		stop, err := l.addTools(ctx)
		defer stop()
		if err != nil {
			return err
		}
		l.delay.Store(int64(h.delay))
		rate, err := l.sessions.burst(ctx, h.sessions, h.clients, spec{"rig": h.rig, "input": h.input})
		row(h.name, "%.0f/s, peak memory %s (limit 1024 MiB)", rate, l.peakMemory())
		return err
	})
}

func benchChurn(ctx context.Context, s settings) error {
	const stages, stage = 5, 2 * time.Minute
	return withLab(ctx, s, nil, func(l *lab) error {
		total := 0
		for i := range stages {
			for end := time.Now().Add(stage); time.Now().Before(end); total += 200 {
				if _, err := l.sessions.burst(ctx, 200, clients, spec{"rig": "fan4", "input": "4", "ttlSecondsAfterFinished": int64(1)}); err != nil {
					return err
				}
			}
			err := sleep(ctx, 5*time.Second)
			u := l.usage(ctx)
			if err := errors.Join(err, u.err); err != nil {
				return err
			}
			row((time.Duration(i+1) * stage).String(), "%d Sessions: %.0f goroutines, %.0f MiB live heap, %.0f MiB resident, %.0f MiB of SQLite",
				total, u.goroutines, u.heapMiB, u.residentMiB, l.storeMiB())
		}
		return nil
	})
}

func (l *lab) storeMiB() (size float64) {
	files, _ := filepath.Glob(filepath.Join(l.dir, "journal.db*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += float64(info.Size()) / mebibyte
		}
	}
	return size
}
