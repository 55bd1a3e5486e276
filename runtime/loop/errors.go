package loop

import "errors"

// DefinitionErrorKind names one way in which a Loop can be wrong.
type DefinitionErrorKind string

// The problems that Define reports.
const (
	DefinitionBlankName           DefinitionErrorKind = "DefinitionBlankName"
	DefinitionDuplicateOption     DefinitionErrorKind = "DefinitionDuplicateOption"
	DefinitionInvalidModel        DefinitionErrorKind = "DefinitionInvalidModel"
	DefinitionBlankDelegate       DefinitionErrorKind = "DefinitionBlankDelegate"
	DefinitionInvalidDelegation   DefinitionErrorKind = "DefinitionInvalidDelegation"
	DefinitionInvalidMode         DefinitionErrorKind = "DefinitionInvalidMode"
	DefinitionInvalidRuntime      DefinitionErrorKind = "DefinitionInvalidRuntime"
	DefinitionInvalidTools        DefinitionErrorKind = "DefinitionInvalidTools"
	DefinitionInvalidOutputSchema DefinitionErrorKind = "DefinitionInvalidOutputSchema"
	DefinitionInvalidLimits       DefinitionErrorKind = "DefinitionInvalidLimits"
	DefinitionInvalidRemote       DefinitionErrorKind = "DefinitionInvalidRemote"
)

// DefinitionError is one problem of a Loop.
type DefinitionError struct {
	Kind DefinitionErrorKind
	// Name is the mode, runtime, tool set, limit or option at fault.
	Name string
	// Index is the position of the delegate, mode, runtime or tool set at fault,
	// in the order given.
	Index int
	// Message gives the cause and the mend.
	Message string
}

func (e *DefinitionError) Error() string { return string(e.Kind) + ": " + e.Message }

// DefinitionErrors is every problem of a Loop, in a stable order.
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
