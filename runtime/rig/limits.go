package rig

import (
	"cmp"

	"github.com/rigger-dev/rigger/runtime/hustle"
)

// DelegationLimits bound a session's tree. Zero takes the default.
type DelegationLimits struct {
	// Depth is the number of levels, the primers' included: 3 by default, which
	// permits children and grandchildren.
	Depth int
	// Quota is the number of children that a session may ever start: 64.
	Quota int
}

// WithDefaults fills in the defaults.
func (l DelegationLimits) WithDefaults() DelegationLimits {
	return DelegationLimits{Depth: cmp.Or(l.Depth, 3), Quota: cmp.Or(l.Quota, 64)}
}

// Budget bounds what a whole session may spend, hustles included.
type Budget struct {
	// ModelCalls counts attempts: 2,000 by default.
	ModelCalls int64
	// Tokens counts input and output tokens. Zero is no bound.
	Tokens int64
}

// WithDefaults fills in the defaults.
func (b Budget) WithDefaults() Budget {
	b.ModelCalls = cmp.Or(b.ModelCalls, 2000)
	return b
}

// HustleLimits bound the lanes of a session's internal model calls.
type HustleLimits = hustle.Limits
