package state

import (
	"errors"
	"fmt"
	"time"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Agent is a started Loop.
type Agent struct {
	ID    identity.AgentID
	Start event.LoopStarted
	// Parent is nil for a primer.
	Parent    *Agent
	Children  []*Agent
	Depth     int
	Tombstone *view.Tombstone

	// Setup is nil until the agent's prompt and tools are frozen.
	Setup   *Setup
	History History
	Queue   []*Input
	// Turn is nil between turns.
	Turn *Turn
	// Requests holds its parent's open requests to it.
	Requests []*Request
	// Owed counts its own open requests, and the hand-backs in its queue.
	Owed int
	// Last says how its latest work ended, and Answer is its latest answer.
	Last   event.TurnEnded
	Answer string

	Compaction *Hustle
	// Remote is where a foreign agent's next message goes.
	Remote foreign.Task

	usage               view.Usage
	startedAt, activeAt time.Time
}

// Setup is what every model call of an agent carries besides its history.
type Setup struct {
	System string
	Specs  []inference.ToolSpec
	// Tools holds the tools that come from sets, by the name that the model uses.
	Tools map[string]*event.Tool
}

// State says whether the agent has work.
func (a *Agent) State() tool.AgentState {
	switch {
	case a.Tombstone != nil:
		return tool.AgentUnavailable
	case a.Turn != nil || len(a.Queue) > 0 || len(a.Requests) > 0 || a.Owed > 0:
		return tool.AgentWorking
	default:
		return tool.AgentIdle
	}
}

func (s *Session) startLoop(id identity.AgentID, e event.LoopStarted) error {
	if id == "" || s.Agents[id] != nil {
		return errors.New("the agent's id is blank or taken")
	}
	a := &Agent{ID: id, Start: e, startedAt: s.now, activeAt: s.now}
	if e.Parent == "" {
		if _, isPrimer := s.Start.Primers[e.Loop]; !isPrimer || s.Primers[e.Loop] != nil {
			return fmt.Errorf("%q is not a primer, or has started already", e.Loop)
		}
		s.Primers[e.Loop] = a
	} else if err := s.adopt(a); err != nil {
		return err
	}
	s.Agents[id] = a
	s.Started = append(s.Started, a)
	return nil
}

// adopt is the one place where quota is spent.
func (s *Session) adopt(child *Agent) error {
	parent := s.Agents[child.Start.Parent]
	if parent == nil || parent.Tombstone != nil {
		return errors.New("the parent is unknown or closed")
	}
	if parent.Depth+1 >= s.Start.Limits.Depth || s.QuotaUsed >= s.Start.Limits.Quota {
		return errors.New("the child exceeds the session's depth or quota")
	}
	child.Parent, child.Depth = parent, parent.Depth+1
	parent.Children = append(parent.Children, child)
	s.QuotaUsed++
	s.depthReached = max(s.depthReached, child.Depth)
	return nil
}

func (s *Session) prepare(a *Agent, e event.AgentPrepared) error {
	if a.Setup != nil {
		return errors.New("the agent is prepared already")
	}
	a.Setup = &Setup{System: e.System, Tools: map[string]*event.Tool{}}
	a.History.Bytes += len(e.System)
	for _, offered := range e.Tools {
		a.Setup.Specs = append(a.Setup.Specs, offered.ToolSpec)
		a.History.Bytes += len(offered.Name) + len(offered.Description) + len(offered.Schema)
		if offered.Origin.Set != "" {
			a.Setup.Tools[offered.Name] = &offered
		}
	}
	s.succeed(&a.Turn.Attempts)
	return nil
}

func (s *Session) closeAgent(a *Agent, e event.AgentClosed) error {
	if a.Parent == nil || a.Tombstone != nil {
		return errors.New("the agent is a primer, or closed already")
	}
	a.Tombstone = &view.Tombstone{Reason: e.Reason, Time: s.now}
	return nil
}

// charge adds to the usage of an agent and of the session.
func (s *Session) charge(a *Agent, spent view.Usage) {
	for _, total := range []*view.Usage{&a.usage, &s.Usage} {
		total.ModelCalls += spent.ModelCalls
		total.ToolCalls += spent.ToolCalls
		total.InputTokens = addTokens(total.InputTokens, spent.InputTokens)
		total.OutputTokens = addTokens(total.OutputTokens, spent.OutputTokens)
	}
}

// addTokens never lowers a total, and saturates where JSON numbers stay exact.
func addTokens(total, spent int64) int64 {
	const ceiling = 1 << 52
	return min(total+min(max(spent, 0), ceiling), ceiling)
}
