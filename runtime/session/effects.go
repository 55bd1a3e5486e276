package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	defaultModelTimeout = 10 * time.Minute
	cancelTimeout       = 10 * time.Second
)

func (s *Session) start(e core.Effect) {
	switch do := e.Do.(type) {
	case core.CallModel:
		s.callModel(e, do)
	case core.ListTools:
		s.listTools(e, do)
	case core.CallTool:
		s.callTool(e, do)
	case core.CallForeign:
		s.callForeign(e, do)
	case core.CancelForeign:
		s.cancelForeign(do)
	case core.Resolve:
		s.waiters[do.Request] <- do.Result
		delete(s.waiters, do.Request)
	}
}

func (s *Session) callModel(e core.Effect, do core.CallModel) {
	if !do.Internal {
		do.Request.OnText = s.feed.beginDraft(e.Op, e.Agent)
	}
	timeout := cmp.Or(do.Request.Model.Timeout, defaultModelTimeout)
	launch(s, e.Op, timeout,
		func(ctx context.Context) (inference.Reply, error) { return do.Client.Complete(ctx, do.Request) },
		func(b *core.Batch, op int64, reply inference.Reply, err error) {
			if errors.Is(err, errTimeout) {
				err = &inference.Error{Kind: inference.Transient, Err: err}
			}
			b.ModelReturned(op, reply, err)
		})
}

func (s *Session) listTools(e core.Effect, do core.ListTools) {
	launch(s, e.Op, tool.DefaultTimeout, func(ctx context.Context) ([]core.Listing, error) {
		listings := make([]core.Listing, len(do.Sets))
		group, ctx := errgroup.WithContext(ctx)
		for i, set := range do.Sets {
			group.Go(func() error {
				tools, err := contain(ctx, func(ctx context.Context) ([]tool.Definition, error) { return set.List(ctx, s.config.ID) })
				listings[i] = core.Listing{Set: set.Name(), Tools: tools}
				return err
			})
		}
		return listings, group.Wait()
	}, (*core.Batch).ToolsListed)
}

func (s *Session) callTool(e core.Effect, do core.CallTool) {
	do.Call.Session = s.config.ID
	do.Call.Delegates = s.controller(s.state.Agents[e.Agent], e.Op)
	launch(s, e.Op, do.Timeout,
		func(ctx context.Context) (tool.Result, error) { return do.Set.Call(ctx, do.Call) },
		(*core.Batch).ToolReturned)
}

func (s *Session) callForeign(e core.Effect, do core.CallForeign) {
	// The core has a timer for the whole turn.
	launch(s, e.Op, 0, func(ctx context.Context) (foreign.Answer, error) {
		if do.Accepted != nil {
			return do.Remote.Await(ctx, *do.Accepted)
		}
		return do.Remote.Send(ctx, do.Message, func(task foreign.Task) {
			s.post(func(b *core.Batch) { b.ForeignAccepted(e.Op, e.Agent, task) })
		})
	}, (*core.Batch).ForeignReturned)
}

func (s *Session) cancelForeign(do core.CancelForeign) {
	// It must outlive the session, whose end is often its cause.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.effects), cancelTimeout)
	s.cancellations = append(s.cancellations, ctx.Done())
	go func() {
		defer cancel()
		// The turn is over whatever the remote says, and nobody waits to hear.
		_, _ = contain(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, do.Remote.Cancel(ctx, do.Task) })
	}()
}

var errTimeout = errors.New("no answer within the timeout")

// launch runs a call and reports its result to the core. A timeout is reported
// on time even if the call ignores its context, and an abort is not reported.
func launch[R any](s *Session, op int64, timeout time.Duration, call func(context.Context) (R, error), report func(*core.Batch, int64, R, error)) {
	ctx, cancel := withOptionalTimeout(s.effects, timeout)
	s.running[op] = cancel
	finish := func(result R, err error) {
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return
		case err != nil && ctx.Err() != nil:
			err = fmt.Errorf("%w of %s; the outcome is unknown", errTimeout, timeout)
		}
		s.post(func(b *core.Batch) {
			s.land(op)
			report(b, op, result, err)
		})
	}
	stop := context.AfterFunc(ctx, func() { finish(*new(R), ctx.Err()) })
	go func() {
		result, err := contain(ctx, call)
		if stop() {
			finish(result, err)
		}
	}()
}

func withOptionalTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout > 0 {
		return context.WithTimeout(ctx, timeout)
	}
	return context.WithCancel(ctx)
}

// contain turns a panic in a user's code into the failure of one call.
func contain[R any](ctx context.Context, call func(context.Context) (R, error)) (result R, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return call(ctx)
}

// land forgets a call, and aborts it if it is still going.
func (s *Session) land(op int64) {
	if cancel := s.running[op]; cancel != nil {
		cancel()
		delete(s.running, op)
		s.feed.endDraft(op)
	}
}
