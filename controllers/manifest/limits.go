package manifest

import (
	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/rig"
)

var limitsPath = specPath.Child("limits")

// Ceilings are the highest limits that an operator admits. Zero is no ceiling.
type Ceilings struct {
	Depth int
	Quota int
}

// DefaultCeilings returns those of an operator that was given no flags.
func DefaultCeilings() Ceilings { return Ceilings{Depth: 16, Quota: 4096} }

func (c Ceilings) check(limits v1alpha1.Limits) (problems Problems) {
	check := func(name string, value int32, ceiling int) {
		if ceiling > 0 && int(value) > ceiling {
			problems.add(Invalid, kindAboveCeiling, limitsPath.Child(name),
				"%s %d is above the operator's ceiling; set it to %d or less, or have --max-%[1]s raised", name, value, ceiling)
		}
	}
	check("depth", limits.Depth, c.Depth)
	check("quota", limits.Quota, c.Quota)
	return problems
}

// EffectiveLimits returns a Rig's limits with the defaults filled in.
func EffectiveLimits(spec v1alpha1.RigSpec) v1alpha1.Limits {
	tree, budget := runtimeLimits(spec.Limits)
	tree, budget = tree.WithDefaults(), budget.WithDefaults()
	return v1alpha1.Limits{Depth: int32(tree.Depth), Quota: int32(tree.Quota), ModelCalls: int32(budget.ModelCalls), Tokens: budget.Tokens}
}

// SessionLimits translates a Session's limits, in which zero keeps the Rig's.
func SessionLimits(limits v1alpha1.Limits) event.Limits {
	return event.Limits{Depth: int(limits.Depth), Quota: int(limits.Quota), ModelCalls: int64(limits.ModelCalls), Tokens: limits.Tokens}
}

func runtimeLimits(limits v1alpha1.Limits) (rig.DelegationLimits, rig.Budget) {
	return rig.DelegationLimits{Depth: int(limits.Depth), Quota: int(limits.Quota)},
		rig.Budget{ModelCalls: int64(limits.ModelCalls), Tokens: limits.Tokens}
}
