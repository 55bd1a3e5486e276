// Package telemetry derives Prometheus metrics and OpenTelemetry traces from the
// records that Sessions commit. Neither holds any text of a person, a model or a
// tool, and no metric has a label whose values a tenant chooses.
package telemetry

import (
	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
)

// Hook is called at each load of a Session, and returns that load's observer.
type Hook = func(*v1alpha1.Session) func(session.Update)

// Observe returns a Hook that measures and traces, and then calls next. The tracer
// and next may be nil.
func Observe(store journal.Store, tracer *Tracer, next Hook) Hook {
	return func(s *v1alpha1.Session) func(session.Update) {
		observers := []func(session.Update){meter{calls{}}.observe}
		if trace := tracer.resume(store, s); trace != nil {
			observers = append(observers, trace.observe)
		}
		if next != nil {
			observers = append(observers, next(s))
		}
		return func(update session.Update) {
			for _, observe := range observers {
				observe(update)
			}
		}
	}
}
