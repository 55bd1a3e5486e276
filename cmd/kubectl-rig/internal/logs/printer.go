// Package logs prints a Session's journal as a transcript, a record at a time.
package logs

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

// Formats maps each format's name to its writer, whose output is safe for a terminal.
var Formats = map[string]func(io.Writer, iter.Seq2[event.Record, error]) error{"text": text, "json": jsonLines}

func jsonLines(w io.Writer, records iter.Seq2[event.Record, error]) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		if _, isDraft := record.Event.(session.Draft); isDraft {
			continue
		}
		line, err := record.MarshalJSON()
		if err != nil {
			return err
		}
		if _, err := terminal.Safe(w).Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

func text(w io.Writer, records iter.Seq2[event.Record, error]) error {
	p := printer{out: bufio.NewWriterSize(w, 64<<10), labels: map[identity.AgentID]string{}, drafts: map[identity.AgentID]*draft{}}
	defer func() {
		p.endLine()
		_ = p.out.Flush() // Each record was flushed, so this is a line end at most.
	}()
	for record, err := range records {
		if err != nil {
			return err
		}
		p.print(record)
		if err := p.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

type printer struct {
	out    *bufio.Writer
	labels map[identity.AgentID]string
	drafts map[identity.AgentID]*draft
	// speaker is the one agent whose reply is shown as it comes. Those who write at
	// the same time wait their turn, since mingled words would be unreadable.
	speaker identity.AgentID
	// open is the draft that the last heading was for.
	open    *draft
	midLine bool
}

// draft is a reply that a model is still writing.
type draft struct {
	calledAt time.Time
	text     strings.Builder
	shown    int
}

func (p *printer) print(r event.Record) {
	switch e := r.Event.(type) {
	case event.LoopStarted:
		p.labels[r.Agent] = tree.Label(e.Name, e.Loop) + " "
	case event.ModelCalled:
		p.drafts[r.Agent] = &draft{calledAt: r.Time}
	case session.Draft:
		p.extend(r.Agent, e)
	case event.ModelReplied:
		p.finish(r, e.Message.Text)
	case event.AttemptFailed:
		p.abandon(r, e.Hustle)
	case event.AttemptLost:
		p.abandon(r, e.Hustle)
	case event.TurnEnded:
		p.abandon(r, 0)
	}
	for _, entry := range entries(r.Event) {
		p.heading(r.Time, r.Agent, entry.heading)
		p.quote(entry.body)
	}
}

func (p *printer) extend(agent identity.AgentID, piece session.Draft) {
	d := p.drafts[agent]
	if d == nil || piece.Offset != d.text.Len() {
		return // The reply will bring what was missed.
	}
	d.text.WriteString(piece.Text)
	if p.speaker == "" || p.speaker == agent {
		p.speaker = agent
		p.say(d.calledAt, agent, d, d.text.String())
	}
}

func (p *printer) finish(r event.Record, reply string) {
	d := p.drafts[r.Agent]
	if d == nil || !strings.HasPrefix(reply, d.text.String()[:d.shown]) {
		d = &draft{}
	}
	p.say(r.Time, r.Agent, d, reply)
	p.forget(r.Agent)
}

func (p *printer) abandon(r event.Record, hustle int64) {
	if d := p.drafts[r.Agent]; d != nil && hustle == 0 {
		if d.shown > 0 {
			p.heading(r.Time, r.Agent, "broke off, so that text is void")
		}
		p.forget(r.Agent)
	}
}

func (p *printer) forget(agent identity.AgentID) {
	if delete(p.drafts, agent); p.speaker == agent {
		p.speaker = ""
		p.endLine()
	}
}

// say prints what is new in a reply.
func (p *printer) say(at time.Time, agent identity.AgentID, d *draft, reply string) {
	switch {
	case len(reply) == d.shown:
		return
	case d.shown == 0:
		p.heading(at, agent, "says")
	case p.open != d:
		p.heading(at, agent, "goes on")
	}
	p.quote(reply[d.shown:])
	p.open, d.shown = d, len(reply)
}

func (p *printer) heading(at time.Time, agent identity.AgentID, what string) {
	p.endLine()
	p.open = nil
	who := "Session"
	if agent != "" {
		who = p.labels[agent] + tree.ShortID(agent)
	}
	fmt.Fprintf(p.out, "%s %s %s\n", at.Local().Format(time.TimeOnly), who, terminal.Line(what))
}

// quote leaves a line open, as more of it may come.
func (p *printer) quote(text string) {
	for line := range strings.Lines(terminal.Text(text)) {
		if !p.midLine {
			fmt.Fprint(p.out, terminal.Margin)
		}
		fmt.Fprint(p.out, line)
		p.midLine = !strings.HasSuffix(line, "\n")
	}
}

func (p *printer) endLine() {
	if p.midLine {
		fmt.Fprintln(p.out)
	}
	p.midLine = false
}
