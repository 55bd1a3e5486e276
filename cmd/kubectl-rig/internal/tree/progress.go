package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/runtime/view"
)

// Progress shows a Session as it changes: a live tree on a terminal, and plain
// lines anywhere else.
type Progress struct {
	screen *terminal.Screen
	// told holds the last that was said on each subject.
	told map[string]string
}

// NewProgress returns a Progress that has shown nothing yet.
func NewProgress(screen *terminal.Screen) *Progress {
	return &Progress{screen: screen, told: map[string]string{}}
}

// Show may be given the same Snapshot again, to move the clocks on.
func (p *Progress) Show(s Snapshot, now time.Time) {
	if !p.screen.Live() {
		p.tellChanges(s, now)
		return
	}
	width, height := p.screen.Size()
	// Two rows are left for the command and the cursor.
	p.screen.Draw(Canvas{Width: width, Height: max(1, height-2), Colour: p.screen.Colour(), Now: now}.Render(s))
}

func (p *Progress) tellChanges(s Snapshot, now time.Time) {
	clock := cmp.Or(span(s.StartedAt, cmp.Or(s.EndedAt, now)), "-")
	changed := func(subject, news string) bool {
		defer func() { p.told[subject] = news }()
		return p.told[subject] != news
	}
	tell := func(line string) { fmt.Fprintf(p.screen, "%6s  %s\n", clock, line) }
	tellPhase := func() {
		if changed("phase", s.phase()) {
			tell(fmt.Sprintf("Session %s: %s", terminal.Line(s.Name), s.phase()))
		}
	}

	// The phase comes before the work that it starts, and after the work that ends it.
	if s.Phase == view.Running {
		tellPhase()
	}
	states := s.states()
	for _, a := range s.Agents {
		if a.ID != "" && changed(string(a.ID), states[a.ID]) {
			tell(fmt.Sprintf("%s %s: %s%s", Label(a.Name, a.Loop), ShortID(a.ID), states[a.ID], detail(a, states[a.ID])))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(s.Refusals)) {
		if line := refusals(kind, s.Refusals[kind]); changed(string(kind), line) {
			tell(line)
		}
	}
	for _, approval := range s.Approvals {
		if changed(approval.ID, stateApproval) {
			tell(Approval(approval))
		}
	}
	if s.Phase.Finished() && s.Limits.Quota > 0 && changed("spending", s.spending()) {
		tell("quota " + s.spending())
	}
	tellPhase()
}

func detail(a view.Agent, state string) string {
	switch {
	case a.Tombstone != nil:
		return ": " + terminal.Line(string(a.Tombstone.Reason))
	case state == stateWorking || state == stateApproval || a.StartedAt.IsZero():
		return ""
	case a.Cause != "":
		return ": " + terminal.Line(a.Cause)
	default:
		return fmt.Sprintf(" in %s, %s tokens", span(a.StartedAt, a.ActiveAt), amount(a.Usage.Total()))
	}
}
