package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// The instructions by which the model knows whom it plays.
const (
	roleLead   = "lead"
	roleWorker = "worker"
	roleCaller = "caller"
	roleWriter = "writer"
)

// play is the model. Its input begins with a size and a count, each optional: a
// lead starts that many workers, a writer answers with that many bytes, and a
// caller asks its tool for that many bytes, count times in turn.
func play(_ context.Context, req scripted.Request) (inference.Reply, error) {
	size, count, input := 0, 1, req.Input()
	_, _ = fmt.Sscan(input[:min(len(input), 16)], &size, &count) // No size means no work.
	switch {
	case size == 0 || req.Step() >= count:
		return scripted.Say("Done.")
	case req.System == roleWriter:
		return scripted.Say(prose(size))
	case req.System == roleCaller:
		return scripted.Do(scripted.Call("read", scripted.Args{"bytes": size}))
	default:
		return scripted.Do(slices.Repeat([]inference.ToolCall{scripted.Start("worker", "Do your part.")}, size)...)
	}
}

// prose is text with what JSON must escape, as real text has.
func prose(size int) string {
	const line = "The \"checkout\" service answered <200> within its budget.\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}

func delayed(delay *atomic.Int64, script scripted.Script) scripted.Script {
	return func(ctx context.Context, req scripted.Request) (inference.Reply, error) {
		if d := time.Duration(delay.Load()); d > 0 {
			if err := sleep(ctx, d); err != nil {
				return inference.Reply{}, err
			}
		}
		return script(ctx, req)
	}
}
