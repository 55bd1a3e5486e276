package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// Class says where a problem lies, which decides how strictly it is treated.
type Class string

const (
	// Invalid marks an object that is wrong in itself.
	Invalid Class = "Invalid"
	// Conflict marks an object that does not fit the others as they are now.
	Conflict Class = "Conflict"
	// Missing marks a reference to an object that does not exist yet.
	Missing Class = "Missing"
	// Advisory marks what can run, but probably not as its author meant.
	Advisory Class = "Advisory"
)

// KindLoopNotFound is the kind of problem for a listed Loop that does not exist.
const KindLoopNotFound = "DefinitionLoopNotFound"

// The further kinds of problem that only manifests can have. The others come from
// packages loop and rig.
const (
	kindInvalidDefinition = "DefinitionInvalid"
	kindInvalidConnection = "DefinitionInvalidConnection"
	kindInvalidDuration   = "DefinitionInvalidDuration"
	kindInvalidName       = "DefinitionInvalidName"
	kindTooLarge          = "DefinitionTooLarge"
	kindAboveCeiling      = "DefinitionLimitAboveCeiling"
	kindLoopTooDeep       = "DefinitionLoopTooDeep"

	kindRigNotFound     = "SessionRigNotFound"
	kindMissingInput    = "SessionMissingInput"
	kindInvalidTime     = "SessionInvalidTime"
	kindInvalidMessage  = "SessionInvalidMessage"
	kindInvalidApproval = "SessionInvalidApproval"
	kindInvalidAgentID  = "SessionInvalidAgentID"
	kindAboveRig        = "SessionLimitAboveRig"
	kindFixedField      = "SessionFixedField"
	kindRevisionDiffers = "SessionRevisionDiffers"
	kindTTLUnderGitOps  = "SessionTTLUnderGitOps"
	kindMessageIgnored  = "SessionMessageIgnored"
)

// Problem is one finding about a manifest.
type Problem struct {
	Class Class  `json:"class"`
	Kind  string `json:"kind"`
	// Loop is set where Field is a path in that Loop, and not in the object that
	// was checked.
	Loop  string `json:"loop,omitempty"`
	Field string `json:"field"`
	// Message gives the cause and the mend.
	Message string `json:"message"`
}

func (p Problem) String() string { return p.place() + ": " + p.Kind + ": " + p.Message }

func (p Problem) place() string {
	if p.Loop != "" {
		return fmt.Sprintf("%s of Loop %q", p.Field, p.Loop)
	}
	return p.Field
}

// Problems are findings in a stable order.
type Problems []Problem

// Of returns the problems of the given classes.
func (ps Problems) Of(classes ...Class) Problems {
	var found Problems
	for _, p := range ps {
		if slices.Contains(classes, p.Class) {
			found = append(found, p)
		}
	}
	return found
}

// Blocking returns the problems that keep a Session from starting.
func (ps Problems) Blocking() Problems { return ps.Of(Invalid, Conflict, Missing) }

// AsAdvice returns the same findings, all Advisory.
func (ps Problems) AsAdvice() Problems {
	advice := slices.Clone(ps)
	for i := range advice {
		advice[i].Class = Advisory
	}
	return advice
}

// Since returns the problems that were not among the earlier ones.
func (ps Problems) Since(earlier Problems) Problems {
	known := make(map[Problem]bool, len(earlier))
	for _, p := range earlier {
		known[p] = true
	}
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return known[p] })
}

// summaryBytes is well within the 32 KiB that a condition's message may have.
const summaryBytes = 4 << 10

// Summary puts the first problems on one line of bounded length, and counts the rest.
func (ps Problems) Summary() string {
	var b strings.Builder
	for i, p := range ps {
		if b.Len() > summaryBytes {
			fmt.Fprintf(&b, "; and %d more", len(ps)-i)
			break
		}
		if i > 0 {
			b.WriteString("; ")
		}
		fmt.Fprintf(&b, "%.2000s", p)
	}
	return b.String()
}

func (ps *Problems) add(class Class, kind string, path fmt.Stringer, format string, args ...any) {
	*ps = append(*ps, Problem{Class: class, Kind: kind, Field: path.String(), Message: fmt.Sprintf(format, args...)})
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
