package tree

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

const (
	gaugeWidth    = 10
	minLabelWidth = 12
	maxLabelWidth = 80
	// maxApprovals is how many are listed where the height is bounded.
	maxApprovals  = 3
	argumentWidth = 200
)

// Canvas is where a tree is drawn. A Width or Height of zero is no bound.
type Canvas struct {
	Width, Height int
	Colour        bool
	Now           time.Time
}

// Render returns lines that fit the Canvas and are safe for a terminal.
func (c Canvas) Render(s Snapshot) []string {
	c.Width = cmp.Or(c.Width, math.MaxInt)
	states := s.states()
	header := fmt.Sprintf("Session %s  %s  %s", terminal.Line(s.Name), span(s.StartedAt, cmp.Or(s.EndedAt, c.Now)), s.phase())
	footer := c.footer(s)

	shown := s.Agents
	if room := c.Height - len(footer) - 2; c.Height > 0 && len(shown) > room {
		var hidden []view.Agent
		shown, hidden = choose(s.Agents, states, room-1)
		footer = slices.Insert(footer, 0, tally(hidden, states))
	}
	lines := slices.Concat(c.cut(header), c.table(arrange(shown), states), c.cut(footer...))
	return lines[:min(len(lines), cmp.Or(c.Height, len(lines)))]
}

func (c Canvas) cut(lines ...string) []string {
	for i, line := range lines {
		lines[i] = terminal.Cut(line, c.Width)
	}
	return lines
}

// The columns after an agent's label take what the longest values need, so that
// they stand still while a Session runs.
const (
	stateWidth   = len("† RuntimeUnavailable") - len("†") + 1
	figures      = "  %6s  %6s  %s"
	figuresWidth = 2 + 6 + 2 + 6 + 2 + idWidth
)

func (c Canvas) table(rows []row, states map[identity.AgentID]string) []string {
	if len(rows) == 0 {
		return nil
	}
	labels, width := make([]string, len(rows)), minLabelWidth
	for i, r := range rows {
		labels[i] = r.branch + Label(r.Name, r.Loop)
		width = max(width, terminal.Width(labels[i]))
	}
	width = min(width, maxLabelWidth, max(minLabelWidth, c.Width-2-stateWidth-figuresWidth))

	line := func(colour, label, state, time, tokens, id string) string {
		text := terminal.Pad(label, width) + "  " + terminal.Pad(state, stateWidth) + fmt.Sprintf(figures, time, tokens, id)
		return c.paint(colour, terminal.Cut(strings.TrimRight(text, " "), c.Width))
	}
	lines := []string{line(dim, "AGENT", "STATE", "TIME", "TOKENS", "ID")}
	for i, r := range rows {
		state, until, tokens := states[r.ID], r.ActiveAt, ""
		if r.Tombstone != nil {
			state = "† " + terminal.Line(string(r.Tombstone.Reason))
		}
		if r.State == tool.AgentWorking {
			until = c.Now
		}
		if !r.StartedAt.IsZero() {
			tokens = amount(r.Usage.Total())
		}
		lines = append(lines, line(colours[states[r.ID]], labels[i], state, span(r.StartedAt, until), tokens, ShortID(r.ID)))
	}
	return lines
}

const dim = "2"

var colours = map[string]string{
	stateWorking:                  "36",
	stateApproval:                 "1;33",
	stateClosed:                   dim,
	string(tool.ResponseFailed):   "31",
	string(tool.ResponseTimedOut): "31",
}

func (c Canvas) paint(colour, line string) string {
	if !c.Colour || colour == "" {
		return line
	}
	return "\x1b[" + colour + "m" + line + "\x1b[0m"
}

func tally(hidden []view.Agent, states map[identity.AgentID]string) string {
	counts := map[string]int{}
	for _, a := range hidden {
		counts[states[a.ID]]++
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[state], " ", state))
	}
	return fmt.Sprintf("… and %d more: %s", len(hidden), strings.Join(parts, ", "))
}

func (c Canvas) footer(s Snapshot) (lines []string) {
	if s.Gaps != nil && s.Gaps.Agents {
		lines = append(lines, fmt.Sprintf("… and %d more, which status leaves out", s.QuotaUsed-len(s.Children())))
	}
	if quota := s.Limits.Quota; quota > 0 {
		filled := min(gaugeWidth, (s.QuotaUsed*gaugeWidth+quota-1)/quota)
		lines = append(lines, "quota "+strings.Repeat("█", filled)+strings.Repeat("░", gaugeWidth-filled)+" "+s.spending())
	}
	for _, kind := range slices.Sorted(maps.Keys(s.Refusals)) {
		lines = append(lines, refusals(kind, s.Refusals[kind]))
	}
	for i, approval := range s.Approvals {
		if c.Height > 0 && i == maxApprovals {
			return append(lines, fmt.Sprintf("… and %d more approvals", len(s.Approvals)-i))
		}
		lines = append(lines, Approval(approval))
	}
	return lines
}

func (s Snapshot) spending() string {
	of := func(used, limit int64) string {
		if limit == 0 {
			return amount(used)
		}
		return amount(used) + "/" + amount(limit)
	}
	return fmt.Sprintf("%d/%d  levels %d/%d  calls %s  tokens %s", s.QuotaUsed, s.Limits.Quota, s.DepthReached+1, s.Limits.Depth,
		of(s.Usage.ModelCalls, s.Limits.ModelCalls), of(s.Usage.Total(), s.Limits.Tokens))
}

func refusals(kind tool.DelegateErrorKind, count int64) string {
	return terminal.Line(fmt.Sprintf("refused %d× %s", count, kind))
}

// Approval sums up a pending call on one line.
func Approval(a view.Approval) string {
	// The bytes are bounded first, since a frame is drawn often.
	arguments := terminal.Cut(terminal.Line(a.Arguments[:min(len(a.Arguments), 8*argumentWidth)]), argumentWidth)
	if len(a.Arguments) > 8*argumentWidth && !strings.HasSuffix(arguments, "…") {
		arguments += "…"
	}
	return terminal.Line(fmt.Sprintf("approval %s: %s calls %s %s", ShortID(a.ID), a.Loop, a.Tool, arguments))
}
