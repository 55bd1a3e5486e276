package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

func benchGrowth(ctx context.Context, s settings) error {
	return withLab(ctx, s, nil, func(l *lab) error {
		stop, err := l.addTools(ctx)
		defer stop()
		errs := []error{err}
		grow := func(name string, n, runs int, measure func(n int) (time.Duration, error)) {
			few, fewErr := medianOf(runs, func() (time.Duration, error) { return measure(n) })
			many, manyErr := medianOf(runs, func() (time.Duration, error) { return measure(10 * n) })
			row(fmt.Sprintf("%s: %d, %d", name, n, 10*n), "%.1f ms, %.1f ms: each costs %.2f times as much (goal 1.5)", millis(few), millis(many), millis(many)/millis(few)/10)
			errs = append(errs, fewErr, manyErr)
		}

		grow("children", 100, 5, func(n int) (time.Duration, error) {
			return l.sessions.one(ctx, spec{"rig": "fan4", "input": strconv.Itoa(n)})
		})
		grow("turns", 20, 5, func(n int) (time.Duration, error) {
			var messages []any
			for i := 1; i < n; i++ {
				messages = append(messages, spec{"id": strconv.Itoa(i), "text": "More."})
			}
			return l.sessions.one(ctx, spec{"rig": "fan4", "input": "Go.", "messages": messages})
		})
		grow("turns, sent one by one", 100, 1, func(n int) (time.Duration, error) { return l.converse(ctx, n) })
		grow("steps with a tool", 20, 3, func(n int) (time.Duration, error) {
			return l.sessions.one(ctx, spec{"rig": "tool", "input": fmt.Sprint("100 ", n)})
		})
		grow("approvals", 50, 1, func(n int) (time.Duration, error) { return l.approve(ctx, fmt.Sprint("100 ", n)) })

		if err := errors.Join(l.addWideRig(ctx, 100), l.addWideRig(ctx, 1000)); err != nil {
			return err
		}
		grow("admitting Loops", 100, 5, func(n int) (time.Duration, error) {
			name := fmt.Sprint("copy-", l.sessions.names.Add(1))
			return timed(func() error { return l.apply(ctx, l.rig(name, "", wideLoops(n)...)) })
		})
		grow("a Session on Loops", 100, 5, func(n int) (time.Duration, error) {
			// A list that follows another within 100 ms waits for the rest of that time.
			if err := sleep(ctx, 200*time.Millisecond); err != nil {
				return 0, err
			}
			return l.sessions.one(ctx, spec{"rig": wideLoops(n)[0], "input": "4"})
		})
		grow("Sessions", 800, 1, func(n int) (time.Duration, error) {
			return timed(func() error {
				_, err := l.sessions.burst(ctx, n, clients, fan4)
				return err
			})
		})
		return errors.Join(errs...)
	})
}

// wideLoops names n Loops, of which the first delegates to the rest.
func wideLoops(n int) []string {
	loops := []string{fmt.Sprint("wide-", n), "worker"}
	for i := len(loops); i < n; i++ {
		loops = append(loops, fmt.Sprintf("wide-%d-%d", n, i))
	}
	return loops
}

func (l *lab) addWideRig(ctx context.Context, n int) error {
	loops := wideLoops(n)
	manifests := []string{manifest("Loop", loops[0], fmt.Sprintf("instructions: %s, delegates: [%s]", roleLead, strings.Join(loops[1:], ",")))}
	for _, name := range loops[2:] {
		manifests = append(manifests, manifest("Loop", name, "instructions: "+roleWorker))
	}
	return l.apply(ctx, append(manifests, l.rig(loops[0], "", loops...))...)
}
