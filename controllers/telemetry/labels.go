package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/tool"
)

// The values that a Session in the operator can meet. Any other is counted too.
var (
	endReasons = []event.Reason{
		event.ReasonCompleted, event.ReasonCancelled, event.ReasonTimedOut, event.ReasonModelError, event.ReasonBudgetExceeded,
		event.ReasonStepLimitExceeded, event.ReasonEmptyOutput, event.ReasonOutputInvalid, event.ReasonOutputTruncated,
		event.ReasonContextOverflow, event.ReasonToolUnavailable, event.ReasonRemoteError, event.ReasonDeliveryUnknown,
		event.ReasonDeadlineExceeded, event.ReasonJournalFull,
	}
	refusalKinds = []tool.DelegateErrorKind{
		tool.DelegateActionUnavailable, tool.DelegateInvalidArguments, tool.DelegateUnknownAgent, tool.DelegateUnauthorizedAgent,
		tool.DelegateUnknownMode, tool.DelegateRuntimeUnavailable, tool.DelegateRuntimeInvalid, tool.DelegateMissingDelegateID,
		tool.DelegateNotOwned, tool.DelegateClosed, tool.DelegateInterruptPending, tool.DelegateQueueFull,
		tool.DelegateDepthExceeded, tool.DelegateQuotaExceeded,
	}
)

// newCounters starts a series at zero for each value of the label, without which a
// rate would miss the first count.
func newCounters[Value ~string](name, help, label string, values ...Value) *prometheus.CounterVec {
	counters := registered.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		counters.WithLabelValues(string(value))
	}
	return counters
}
