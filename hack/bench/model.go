package main

import (
	"context"
	"fmt"
	"slices"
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
)

// play is the model. A lead starts as many workers as its input begins by
// saying, and a caller calls its tool with that number.
func play(_ context.Context, req scripted.Request) (inference.Reply, error) {
	var n int
	if req.System != roleWorker && req.Step() == 0 {
		input := req.Input()
		_, _ = fmt.Sscan(input[:min(len(input), 16)], &n) // No number means no work.
	}
	switch {
	case n == 0:
		return scripted.Say("Done.")
	case req.System == roleCaller:
		return scripted.Do(scripted.Call("read", scripted.Args{"bytes": n}))
	default:
		return scripted.Do(slices.Repeat([]inference.ToolCall{scripted.Start("worker", "Do your part.")}, n)...)
	}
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
