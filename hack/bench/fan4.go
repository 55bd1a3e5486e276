package main

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// benchFan4 takes turns between the floor and Rigger, so that whatever else the
// machine does falls on both.
func benchFan4(ctx context.Context, s settings) error {
	return withLab(ctx, s, nil, func(l *lab) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		floor, err := l.startFloor(ctx)
		if err != nil {
			return err
		}
		if _, err := floor.burst(ctx, 200, clients, spec{}); err != nil {
			return err
		}
		return errors.Join(compareThroughput(ctx, l, floor), compareLatency(ctx, l, floor))
	})
}

func compareThroughput(ctx context.Context, l *lab, floor *driver) error {
	const rounds, burst = 7, 800
	var floors, riggers, ratios []float64
	writes, before := l.sessions.writes.Load(), l.usage(ctx)
	for range rounds {
		least, floorErr := floor.burst(ctx, burst, clients, spec{})
		rigger, err := l.sessions.burst(ctx, burst, clients, fan4)
		if err := errors.Join(floorErr, err); err != nil {
			return err
		}
		floors, riggers, ratios = append(floors, least), append(riggers, rigger), append(ratios, rigger/least)
	}
	after := l.usage(ctx)
	row("throughput, bursts of 800", "%.0f/s, floor %.0f/s: %.2f of the floor (goal 0.33)", percentile(riggers, 50), percentile(floors, 50), percentile(ratios, 50))
	row("API writes a run", "%.2f (goal 3 or less)", float64(l.sessions.writes.Load()-writes)/(rounds*burst))
	row("manager CPU a run", "%.2f ms", millis(after.cpu-before.cpu)/(rounds*burst))
	return errors.Join(before.err, after.err)
}

func compareLatency(ctx context.Context, l *lab, floor *driver) error {
	const rounds, each = 20, 40
	var (
		floors, riggers []time.Duration
		runs            []outcome
	)
	for range rounds {
		least, floorErr := medianOf(each, func() (time.Duration, error) { return floor.one(ctx, spec{}) })
		rigger, err := medianOf(each, func() (time.Duration, error) {
			run, err := l.sessions.run(ctx, fan4)
			runs = append(runs, run)
			return run.took, err
		})
		if err := errors.Join(floorErr, err); err != nil {
			return err
		}
		floors, riggers = append(floors, least), append(riggers, rigger)
	}
	least, rigger := millis(percentile(floors, 50)), millis(percentile(riggers, 50))
	row("median latency, one at a time", "%.1f ms, floor %.1f ms: %.2f times the floor (goal 2.5)", rigger, least, rigger/least)
	return divideLatency(ctx, l, runs, least)
}

// divideLatency cuts each run at its journal's first and last record.
func divideLatency(ctx context.Context, l *lab, runs []outcome, floorMillis float64) error {
	transcripts, err := transcript.NewClient(l.config)
	if err != nil {
		return err
	}
	var before, during, after []time.Duration
	for _, run := range runs {
		t, err := transcripts.Get(ctx, client.ObjectKeyFromObject(run.object))
		if err != nil {
			return err
		}
		started, ended := t.Session.StartedAt.Sub(run.began), t.Session.EndedAt.Sub(run.began)
		before, during, after = append(before, started), append(during, ended-started), append(after, run.took-ended)
	}
	part := func(name string, times []time.Duration) {
		row("  "+name, "%.2f times the floor", millis(percentile(times, 50))/floorMillis)
	}
	part("create, webhook and live read", before)
	part("model calls and their commits", during)
	part("last commit, status write and watch", after)
	return nil
}
