package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/internal/core"
	"github.com/rigger-dev/rigger/runtime/internal/state"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// Controller lets Go code delegate with exactly the authority of one agent.
func (s *Session) Controller(parent identity.AgentID) (tool.DelegateController, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return nil, ErrClosed
	}
	a := s.state.Agents[parent]
	if a == nil {
		return nil, fmt.Errorf("the session has no agent %q; take an id from its Status", parent)
	}
	return s.controller(a, 0), nil
}

func (s *Session) controller(parent *state.Agent, op int64) controller {
	return controller{session: s, caller: core.Caller{Agent: parent.ID, Op: op}, loop: s.plan.Loops[parent.Start.Loop]}
}

type controller struct {
	session *Session
	caller  core.Caller
	loop    *loop.Definition
}

func (c controller) Execute(ctx context.Context, req tool.DelegateRequest) (tool.DelegateResult, error) {
	var (
		s       = c.session
		answer  = make(chan tool.DelegateResult, 1)
		result  tool.DelegateResult
		request int64
		refusal error
	)
	// An interrupted tool's context has ended, and it is still owed its refusal.
	err := s.do(context.WithoutCancel(ctx), func(b *core.Batch) {
		if ctx.Err() != nil && !c.cutOff() {
			refusal = ctx.Err() // Quota is not spent for a caller who has left.
		} else if result, request, refusal = b.Delegate(c.caller, req); request != 0 {
			s.waiters[request] = answer
		}
	})
	if err != nil {
		return tool.DelegateResult{}, core.Unavailable(c.loop, req)
	}
	if request == 0 {
		return result, refusal
	}

	select {
	case result := <-answer:
		return result, nil
	case <-s.done:
		err = core.Unavailable(c.loop, req)
	case <-ctx.Done():
		err = errors.Join(ctx.Err(), s.do(context.WithoutCancel(ctx), func(b *core.Batch) { b.Detach(request) }))
	}
	// The answer may have come meanwhile, and then no hand-back will bring it.
	select {
	case result := <-answer:
		return result, nil
	default:
		return tool.DelegateResult{}, err
	}
}

// cutOff reports that the tool call for which the controller acts is over.
func (c controller) cutOff() bool {
	_, inFlight := c.session.state.Ops[c.caller.Op]
	return c.caller.Op != 0 && !inFlight
}
