package main

import (
	"context"
	"errors"
	"strings"
	"time"
)

// benchFairness times a Session of one model call in another namespace, before
// a flood and at its peak.
func benchFairness(ctx context.Context, s settings) error {
	const flood, delay = 5000, time.Second
	return withLab(ctx, s, nil, func(l *lab) error {
		elsewhere := strings.NewReplacer("metadata: {", "metadata: {namespace: other, ").Replace
		err := l.apply(ctx, `{apiVersion: v1, kind: Namespace, metadata: {name: other}}`,
			elsewhere(modelSecret), elsewhere(manifest("Loop", "worker", "instructions: "+roleWorker)), elsewhere(l.rig("solo", "", "worker")))
		if err != nil {
			return err
		}
		l.delay.Store(int64(delay))
		run := func() (time.Duration, error) { return l.command(ctx, "run", "--namespace=other", "solo", "Go.") }

		alone, aloneErr := run()
		floodErr := inParallel(flood, 4*clients, func(int) error {
			_, err := l.sessions.create(ctx, fan4)
			return err
		})
		beside, besideErr := run()
		row("with a 1 s model", "%.2f s alone, %.2f s beside the flood", alone.Seconds(), beside.Seconds())
		return errors.Join(aloneErr, floodErr, besideErr)
	})
}
