package a2a

import (
	"context"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

const (
	firstPause = 25 * time.Millisecond
	maxPause   = 5 * time.Second
	// maxOutage is how long a task may be unreadable before the wait gives up.
	maxOutage = 5 * time.Minute
	// watchTime bounds one subscription, in case its server misses the end.
	watchTime = time.Minute
)

// follow waits until the turn's task has settled. The answer always comes from
// reading the task, as a subscription need not repeat what was missed.
func (a *Agent) follow(ctx context.Context, t *turn) error {
	lastRead := time.Now()
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := a.try(ctx, func(ctx context.Context, p *peer) error {
			if err := t.refresh(ctx, p); err != nil || t.settled() || !p.streams || !t.watch(ctx, p) {
				return err
			}
			return t.refresh(ctx, p)
		})
		switch {
		case err == nil && t.settled():
			return nil
		case err == nil:
			lastRead = time.Now()
		case hopeless(err) || time.Since(lastRead) > maxOutage:
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (t *turn) refresh(ctx context.Context, p *peer) error {
	task, err := p.task(ctx, t.task.ID)
	if err != nil {
		return err
	}
	return t.apply(task)
}

// watch reports whether a subscription saw the task settle. It only saves
// polling, so its errors are left for the next read to find.
func (t *turn) watch(ctx context.Context, p *peer) bool {
	ctx, cancel := context.WithTimeout(ctx, watchTime)
	defer cancel()
	for event, err := range p.SubscribeToTask(ctx, &sdk.SubscribeToTaskRequest{ID: sdk.TaskID(t.task.ID)}) {
		if err != nil {
			break
		}
		if task, ok := event.(*sdk.Task); ok && endsTurn(task.Status.State) {
			return true
		}
		if update, ok := event.(*sdk.TaskStatusUpdateEvent); ok && endsTurn(update.Status.State) {
			return true
		}
		bulk.ReaderOf(ctx).Digested()
	}
	return false
}
