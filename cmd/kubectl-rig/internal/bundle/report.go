package bundle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/terminal"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// Report is the verdict on a Bundle.
type Report struct {
	// Valid is true if there is something to check, and no Finding is an error.
	Valid bool `json:"valid"`
	// Objects counts the Loops, Rigs and Sessions.
	Objects  int      `json:"objects"`
	Problems Findings `json:"problems"`
	// Rigs lists those that can run.
	Rigs []Revision `json:"rigs"`
}

// Revision is a Rig's revision, which it will also have in a cluster.
type Revision struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Revision  string `json:"revision"`
}

// Severity says whether a Finding makes a Bundle invalid.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is a problem in its place.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	// Line is where the object starts.
	Line int `json:"line"`
	// Object is "Kind/name", or empty for a document that could not be parsed.
	Object    string `json:"object,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Field     string `json:"field,omitempty"`
	Kind      string `json:"kind"`
	Message   string `json:"message"`
}

// String has the form that editors and CI annotate.
func (f Finding) String() string {
	parts := []string{fmt.Sprintf("%s:%d", f.File, f.Line), string(f.Severity), f.Object, f.Field, f.Kind, f.Message}
	return terminal.Line(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}

// Findings are in the order of the files.
type Findings []Finding

// Errors returns those that make a Bundle invalid.
func (fs Findings) Errors() Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != Error })
}

// Err lists the Errors, or is nil if there is none.
func (fs Findings) Err() error {
	lines := []string{"the manifests need mending:"}
	for _, finding := range fs.Errors() {
		lines = append(lines, finding.String())
	}
	if len(lines) == 1 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Report returns every finding, and the revisions of the sound Rigs.
func (b *Bundle) Report() Report {
	report := Report{Objects: len(b.objects), Problems: b.findings(func(*object) bool { return true }), Rigs: []Revision{}}
	report.Valid = report.Objects > 0 && len(report.Problems.Errors()) == 0
	for _, o := range b.objects {
		if b.sound(o) {
			report.Rigs = append(report.Rigs, Revision{o.namespace, o.name, o.build.Revision()})
		}
	}
	return report
}

// sound reports whether an object is a Rig that a cluster would admit with all its Loops.
func (b *Bundle) sound(rig *object) bool {
	if rig.build == nil || rig.build.Definition == nil || len(rig.problems.Blocking()) > 0 {
		return false
	}
	return !slices.ContainsFunc(rig.build.Bundle.Spec.Loops, func(name string) bool {
		return len(b.byKey[key{kindLoop, rig.namespace, name}].problems.Blocking()) > 0
	})
}

func (b *Bundle) findings(about func(*object) bool) Findings {
	findings := Findings{}
	for _, o := range b.objects {
		if !about(o) {
			continue
		}
		for _, problem := range o.problems {
			findings = append(findings, o.finding(problem))
		}
	}
	return findings
}

func (o *object) finding(p manifest.Problem) Finding {
	f := Finding{Severity: Error, File: o.File, Line: o.Line, Namespace: o.namespace, Field: p.Field, Kind: p.Kind, Message: p.Message}
	if p.Class == manifest.Advisory {
		f.Severity = Warning
	}
	if o.kind != "" {
		f.Object = o.kind + "/" + o.name
	}
	if p.Loop != "" {
		f.Field += fmt.Sprintf(" of Loop %q", p.Loop)
	}
	return f
}
