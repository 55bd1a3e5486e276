package main

import (
	"context"
	"errors"
	"slices"
	"time"
)

// benchCommands times the command line from its start to its exit.
func benchCommands(ctx context.Context, s settings) error {
	return withLab(ctx, s, nil, func(l *lab) error {
		errs := []error{l.addWideRig(ctx, 1000)}
		idle := func(rig, input string) string {
			o, err := l.sessions.run(ctx, spec{"rig": rig, "input": input, "interactive": true})
			if errs = append(errs, err); err != nil {
				return ""
			}
			return o.object.GetName()
		}
		few, many, short, long := idle("fan4", "4"), idle("fan4", "1000"), idle("writer", "100"), idle("writer", "2000000")
		team, err := l.save(l.team()...)
		if err := errors.Join(append(errs, err)...); err != nil {
			return err
		}

		// The input is the last argument.
		command := func(args ...string) func(string) (time.Duration, error) {
			return func(input string) (time.Duration, error) {
				return l.command(ctx, slices.Concat(args, []string{input})...)
			}
		}
		start, err := medianOf(31, func() (time.Duration, error) { return l.command(ctx, "version") })
		row("version, for the time to start", "%.1f ms", millis(start))
		return errors.Join(err,
			compare("run: input of 1 B, 100 KB", "4", longInput, command("run", "fan4")),
			compare("run: 4, 1,000 children", "4", "1000", command("run", "fan4")),
			compare("run --local: 4, 1,000 children", "4", "1000", command("run", "--local", "--state-dir", l.dir, "--filename", team, "fan4")),
			compare("tree: 4, 1,000 children", few, many, command("tree")),
			compare("logs: 4, 1,000 children", few, many, command("logs")),
			compare("send: 4, 1,000 children", few, many, func(name string) (time.Duration, error) { return l.command(ctx, "send", name, "More.") }),
			compare("output: 100 B, 2 MB", short, long, command("output")),
			compare("graph: 2, 1,000 Loops", "fan4", wideLoops(1000)[0], command("graph")),
		)
	})
}
