package rig

import (
	"errors"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// DefinitionErrorKind names one way in which a rig can be wrong.
type DefinitionErrorKind string

// The problems that Define and Check report.
const (
	DefinitionDuplicateOption         DefinitionErrorKind = "DefinitionDuplicateOption"
	DefinitionBlankLoop               DefinitionErrorKind = "DefinitionBlankLoop"
	DefinitionDuplicateLoop           DefinitionErrorKind = "DefinitionDuplicateLoop"
	DefinitionMissingModel            DefinitionErrorKind = "DefinitionMissingModel"
	DefinitionUnknownDelegate         DefinitionErrorKind = "DefinitionUnknownDelegate"
	DefinitionForeignRuntime          DefinitionErrorKind = "DefinitionForeignRuntime"
	DefinitionMissingPrimer           DefinitionErrorKind = "DefinitionMissingPrimer"
	DefinitionUnknownPrimer           DefinitionErrorKind = "DefinitionUnknownPrimer"
	DefinitionDuplicatePrimer         DefinitionErrorKind = "DefinitionDuplicatePrimer"
	DefinitionInvalidActivePrimer     DefinitionErrorKind = "DefinitionInvalidActivePrimer"
	DefinitionUnreachableLoop         DefinitionErrorKind = "DefinitionUnreachableLoop"
	DefinitionInvalidDelegationLimits DefinitionErrorKind = "DefinitionInvalidDelegationLimits"
	DefinitionInvalidBudget           DefinitionErrorKind = "DefinitionInvalidBudget"
	DefinitionInvalidHustleLimits     DefinitionErrorKind = "DefinitionInvalidHustleLimits"
	DefinitionInvalidClassifier       DefinitionErrorKind = "DefinitionInvalidClassifier"
)

// DefinitionError is one problem of a rig.
type DefinitionError struct {
	Kind DefinitionErrorKind
	// Name is the Loop, delegate, primer, limit or option at fault.
	Name string
	// Loop is the Loop that names the delegate at fault, if any.
	Loop identity.AgentName
	// Index is a position among the primers for a problem of a primer, and else
	// among the Loops.
	Index int
	// Message gives the cause and the mend.
	Message string
}

func (e *DefinitionError) Error() string { return string(e.Kind) + ": " + e.Message }

// DefinitionErrors is every problem of a rig, in a stable order.
type DefinitionErrors []*DefinitionError

func (e DefinitionErrors) Error() string { return errors.Join(e.Unwrap()...).Error() }

// Unwrap lets errors.As find the first *DefinitionError.
func (e DefinitionErrors) Unwrap() []error {
	errs := make([]error, len(e))
	for i, problem := range e {
		errs[i] = problem
	}
	return errs
}
