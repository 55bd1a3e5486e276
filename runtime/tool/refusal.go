package tool

// DelegateError is a refused operation. A refusal changes nothing and spends no
// quota. Models get it as JSON.
type DelegateError struct {
	Kind    DelegateErrorKind `json:"error"`
	Message string            `json:"message"`
}

func (e *DelegateError) Error() string { return e.Message }

// DelegateErrorKind names the check that an operation failed.
type DelegateErrorKind string

// The kinds of refusal, in the order in which they are checked.
const (
	DelegateUnknownOperation   DelegateErrorKind = "DelegateUnknownOperation"
	DelegateActionUnavailable  DelegateErrorKind = "DelegateActionUnavailable"
	DelegateSessionUnavailable DelegateErrorKind = "DelegateSessionUnavailable"
	DelegateInvalidArguments   DelegateErrorKind = "DelegateInvalidArguments"
	DelegateUnknownAgent       DelegateErrorKind = "DelegateUnknownAgent"
	DelegateUnauthorizedAgent  DelegateErrorKind = "DelegateUnauthorizedAgent"
	DelegateUnknownMode        DelegateErrorKind = "DelegateUnknownMode"
	DelegateRuntimeUnavailable DelegateErrorKind = "DelegateRuntimeUnavailable"
	DelegateRuntimeInvalid     DelegateErrorKind = "DelegateRuntimeInvalid"
	DelegateMissingDelegateID  DelegateErrorKind = "DelegateMissingDelegateID"
	DelegateNotOwned           DelegateErrorKind = "DelegateNotOwned"
	DelegateClosed             DelegateErrorKind = "DelegateClosed"
	DelegateInterruptPending   DelegateErrorKind = "DelegateInterruptPending"
	DelegateQueueFull          DelegateErrorKind = "DelegateQueueFull"
	DelegateDepthExceeded      DelegateErrorKind = "DelegateDepthExceeded"
	DelegateQuotaExceeded      DelegateErrorKind = "DelegateQuotaExceeded"
)
