//go:build postgres

package scaling

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// stage is a place in a Session's run. Its lead asks for three workers under a
// quota of two, and each worker makes one write: six model calls in all.
type stage int

const (
	leadPlans stage = iota
	workerPlans
	workerWrites
	workerAnswers
	leadAnswers
	stages
)

// call is a model or tool call. The agent is a worker's number, or 0 for the lead.
type call struct {
	session, agent int
	stage          stage
}

func callsAt(session int, s stage) []call {
	switch s {
	case leadPlans, leadAnswers:
		return []call{{session, 0, s}}
	case workerPlans, workerWrites, workerAnswers:
		return []call{{session, 1, s}, {session, 2, s}}
	default:
		return nil
	}
}

// script plays the model and the tool, and holds each Session at a stage, so that
// a fault meets calls of every kind in flight.
type script struct {
	latency time.Duration

	mu sync.Mutex
	// level is the stage at which Session 0 is held. The others are staggered.
	level    stage
	advanced chan struct{}
	arrived  map[call]int
	// inFlight counts each Session's calls, and peak the most Sessions that had any.
	inFlight map[int]int
	peak     int
}

func newScript() *script {
	return &script{advanced: make(chan struct{}), arrived: map[call]int{}, inFlight: map[int]int{}}
}

func (s *script) model(ctx context.Context, req scripted.Request) (inference.Reply, error) {
	input, isLead, isFirst := req.Messages[0].Text, strings.Contains(req.System, "You lead"), req.Step() == 0
	switch {
	case isLead && isFirst:
		start := func(worker string) inference.ToolCall {
			return scripted.Start("worker", strings.TrimSuffix(input, "0")+worker)
		}
		return s.reply(ctx, input, leadPlans, inference.Message{ToolCalls: []inference.ToolCall{start("1"), start("2"), start("3")}})
	case isLead:
		return s.reply(ctx, input, leadAnswers, inference.Message{Text: strings.Join(req.Responses(), " ")})
	case isFirst:
		return s.reply(ctx, input, workerPlans, inference.Message{ToolCalls: []inference.ToolCall{scripted.Call("write", scripted.Args{"key": input})}})
	default:
		return s.reply(ctx, input, workerAnswers, inference.Message{Text: input})
	}
}

func (s *script) reply(ctx context.Context, input string, at stage, message inference.Message) (inference.Reply, error) {
	return inference.Reply{Message: message}, s.pass(ctx, input, at)
}

func (s *script) write(ctx context.Context, c mcptest.Call) (string, error) {
	var args struct{ Key string }
	if err := json.Unmarshal(c.Arguments, &args); err != nil {
		return "", err
	}
	return "written", s.pass(ctx, args.Key, workerWrites)
}

// pass counts a call, and returns once its Session may go beyond that stage.
func (s *script) pass(ctx context.Context, input string, at stage) error {
	c := call{stage: at}
	if _, err := fmt.Sscanf(input, "%d/%d", &c.session, &c.agent); err != nil {
		return err
	}
	s.enter(c)
	defer s.leave(c)
	time.Sleep(s.latency)
	for {
		s.mu.Lock()
		held, advanced := at >= s.holdOf(c.session), s.advanced
		s.mu.Unlock()
		if !held {
			return nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *script) holdOf(session int) stage { return s.level + stage(session)%stages }

func (s *script) enter(c call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived[c]++
	s.inFlight[c.session]++
	s.peak = max(s.peak, len(s.inFlight))
}

func (s *script) leave(c call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inFlight[c.session]--; s.inFlight[c.session] == 0 {
		delete(s.inFlight, c.session)
	}
}

// advance lets every Session go on by that many stages.
func (s *script) advance(by stage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.level += by
	close(s.advanced)
	s.advanced = make(chan struct{})
}

// allHeld reports that each of so many Sessions has come to where it is held.
func (s *script) allHeld(sessions int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range sessions {
		for _, c := range callsAt(i, s.holdOf(i)) {
			if s.arrived[c] == 0 {
				return false
			}
		}
	}
	return true
}

func (s *script) calls() (arrived map[call]int, peak int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.arrived), s.peak
}
