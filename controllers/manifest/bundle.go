// Package manifest checks Loops, Rigs and Sessions, and translates them into
// runtime definitions. It does no I/O, so the webhooks, the reconcilers and the
// command line all reach the same verdicts and the same revisions.
package manifest

import (
	"encoding/json"
	"fmt"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// Bundle is a Rig with its Loops: all that a Session pins. It names Secrets and
// holds none of their values.
type Bundle struct {
	// Rig is the Rig's name.
	Rig  string           `json:"rig"`
	Spec v1alpha1.RigSpec `json:"spec"`
	// Loops holds those of Spec.Loops that exist, by name.
	Loops map[string]v1alpha1.LoopSpec `json:"loops"`
}

// NewBundle joins a Rig with the Loops that it lists. It passes over the others.
func NewBundle(rig *v1alpha1.Rig, loops map[string]*v1alpha1.Loop) Bundle {
	b := Bundle{Rig: rig.Name, Spec: rig.Spec, Loops: make(map[string]v1alpha1.LoopSpec, len(rig.Spec.Loops))}
	for _, name := range rig.Spec.Loops {
		if loop := loops[name]; loop != nil {
			b.Loops[name] = loop.Spec
		}
	}
	return b
}

// ParseBundle reads the source that a Session pinned in its journal.
func ParseBundle(source string) (Bundle, error) {
	var b Bundle
	if err := json.Unmarshal([]byte(source), &b); err != nil {
		return Bundle{}, fmt.Errorf("read the pinned definitions: %w", err)
	}
	return b, nil
}

// Environment is what a rig runs in. It never changes a revision. The zero value
// serves for checks, and gives definitions that can reach nothing.
type Environment struct {
	// Namespace holds the Secrets and Services that the manifests name.
	Namespace string
	Connector *connect.Connector
	Store     journal.Store
	// Ceilings are the operator's. Leave them zero for a pinned Bundle, whose
	// Session was admitted under the ceilings of its time.
	Ceilings Ceilings
}
