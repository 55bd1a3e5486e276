package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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
	roleAsker  = "asker"
	roleLister = "lister"
)

const (
	finding        = `{"file": "cmd/main.go", "line": 12, "severity": "high", "text": "The query is open to injection."}`
	findingsSchema = `{type: array, items: {type: object, required: [file, line, severity, text], additionalProperties: false, properties: {` +
		`file: {type: string, pattern: '[.]go$'}, line: {type: integer, minimum: 1}, severity: {enum: [low, high]}, text: {type: string}}}}`
)

// play is the model. Its input begins with a size and a count, each optional: a
// lead starts that many workers, a writer answers with that many bytes, a lister
// with that many findings in JSON, an asker has a remote agent write that many
// bytes, and a caller asks its tool for that many, count times in turn.
func play(_ context.Context, req scripted.Request) (inference.Reply, error) {
	size, count, input := 0, 1, req.Input()
	_, _ = fmt.Sscan(input[:min(len(input), 16)], &size, &count) // No size means no work.
	switch {
	case slices.ContainsFunc(req.Results(), failed):
		return scripted.Say("") // This fails the Session, so that no failure can look fast.
	case size == 0 || req.Step() >= count:
		return scripted.Say("Done.")
	case req.System == roleWriter:
		return scripted.Say(prose(size))
	case strings.HasPrefix(req.System, roleLister): // Its schema follows.
		return scripted.Say("[" + strings.Repeat(finding+",", size-1) + finding + "]")
	case req.System == roleAsker:
		return scripted.Do(scripted.Start("remote", strconv.Itoa(size)))
	case req.System == roleCaller:
		return scripted.Do(scripted.Call("read", scripted.Args{"bytes": size}))
	default:
		return scripted.Do(slices.Repeat([]inference.ToolCall{scripted.Start("worker", "Do your part.")}, size)...)
	}
}

// failed tells a result that holds neither a worker's answer nor prose.
func failed(result inference.Message) bool {
	return !strings.Contains(result.Text, "Done.") && !strings.Contains(result.Text, "checkout")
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
