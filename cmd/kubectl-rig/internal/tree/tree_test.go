package tree_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

var began = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func id(n int) identity.AgentID { return identity.AgentID(fmt.Sprintf("0190aaaa-%08d", n)) }

// family is a working lead whose children have all completed.
func family(children int) tree.Snapshot {
	s := tree.Snapshot{Name: "review", Session: view.Session{
		Phase: view.Running, StartedAt: began, QuotaUsed: children, DepthReached: 1, Limits: event.Limits{Depth: 3, Quota: 4 * children, ModelCalls: 50},
		Agents: []view.Agent{{ID: id(0), Name: "lead", Loop: "lead", State: tool.AgentWorking, StartedAt: began}},
	}}
	for n := 1; n <= children; n++ {
		s.Agents = append(s.Agents, view.Agent{
			ID: id(n), Parent: id(0), Name: fmt.Sprint("w", n), Loop: "worker", State: tool.AgentIdle, Outcome: tool.ResponseCompleted,
			StartedAt: began, ActiveAt: began.Add(3 * time.Second),
		})
	}
	return s
}

func TestASmallTreeShowsEverything(t *testing.T) {
	s := family(3)
	s.Agents[1].Usage.InputTokens = 12_345
	s.Agents[2].Tombstone = &view.Tombstone{Reason: event.ClosedRuntimeUnavailable}
	s.Agents[3].Parent, s.Agents[3].State = id(1), tool.AgentWorking
	s.Refusals = map[tool.DelegateErrorKind]int64{tool.DelegateDepthExceeded: 2}
	s.Approvals = []view.Approval{{ID: "0190bbbb-abcdef12", Agent: id(3), Loop: "worker", Tool: "patch", Arguments: "{\n  \"replicas\": 3\n}"}}
	assert.Equal(t, `Session review  1m15s  Running
AGENT              STATE                   TIME  TOKENS  ID
lead               working                1m15s       0  00000000
├─ w1 (worker)     completed                 3s   12.3k  00000001
│  └─ w3 (worker)  needs approval         1m15s       0  00000003
└─ w2 (worker)     † RuntimeUnavailable      3s       0  00000002
quota ███░░░░░░░ 3/12  levels 2/3  calls 0/50  tokens 0
refused 2× DelegateDepthExceeded
approval abcdef12: worker calls patch { "replicas": 3 }`,
		strings.Join(tree.Canvas{Width: 80, Height: 24, Now: began.Add(75 * time.Second)}.Render(s), "\n"))
}

func TestALargeTreeFitsAnyCanvasAndKeepsWhatNeedsAnEye(t *testing.T) {
	s := family(300)
	s.Agents[1].Name = strings.Repeat("界\x1b\n", 80)
	s.Agents[250].Outcome = tool.ResponseFailed
	s.Agents[300].Parent = id(200)
	s.Approvals = []view.Approval{{ID: "x", Agent: id(300), Tool: "patch", Arguments: strings.Repeat("é", 1<<20)}}
	for _, canvas := range []tree.Canvas{{Width: 80, Height: 22}, {Width: 30, Height: 5}, {Width: 1, Height: 1}} {
		lines := canvas.Render(s)
		assert.LessOrEqual(t, len(lines), canvas.Height)
		for _, line := range lines {
			assert.LessOrEqual(t, terminal.Width(line), canvas.Width, line)
			assert.Equal(t, terminal.Text(line), line)
			assert.NotContains(t, line, "\n")
		}
	}
	frame := strings.Join(tree.Canvas{Width: 80, Height: 22}.Render(s), "\n")
	assert.Regexp(t, `w200 .*\n│  └─ w300 \(worker\) +needs approval.*\n└─ w250 \(worker\) +failed.*\n… and 284 more: 284 completed\n`, frame)
	assert.Len(t, tree.Canvas{}.Render(s), 305)
}

func TestAnAgentIsFoundOnlyWhereThereIsNoDoubt(t *testing.T) {
	s := family(12)
	s.Agents[3].Name, s.Agents[4].Name, s.Agents[5].Name = "twin", "twin", string(id(6))
	s.Agents[7].Name = tree.ShortID(id(8))
	for query, want := range map[string]int{"w2": 2, "lead": 0, "0012": 12, string(id(6)): 6} {
		agent, err := s.FindAgent(query)
		require.NoError(t, err, query)
		assert.Equal(t, id(want), agent.ID)
	}
	for query, want := range map[string]string{"twin": "2 agents match", "0190": "13 agents match", "12": "no agent matches", "00000008": "2 agents match"} {
		_, err := s.FindAgent(query)
		assert.ErrorContains(t, err, want)
	}
	s.Gaps = &tree.Gaps{Agents: true, Cause: errors.New("no transcripts")}
	_, err := s.FindAgent("w2")
	assert.ErrorContains(t, err, "status lists only some agents")
}
