package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/session"
)

// The registry is the process's, so these outlive any one manager.
var (
	registered = promauto.With(metrics.Registry)

	finished = newCounters("rigger_sessions_finished_total", "Sessions that ran and have ended.", "reason", endReasons...)
	spawns   = registered.NewCounter(prometheus.CounterOpts{Name: "rigger_spawns_total", Help: "Child agents started."})
	refusals = newCounters("rigger_refusals_total", "Delegation operations refused.", "kind", refusalKinds...)
	tokens   = newCounters("rigger_tokens_total", "Tokens charged to Sessions.", "type", "input", "output")

	inputTokens, outputTokens = tokens.WithLabelValues("input"), tokens.WithLabelValues("output")

	modelLatency = newLatency("rigger_model_call_duration_seconds", "Time of each attempt to call a model.",
		[]float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640}, outcomeAborted)
	toolLatency = newLatency("rigger_tool_call_duration_seconds", "Time of each call to a tool, delegation and approval aside.",
		[]float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 100, 300}, outcomeAborted)
)

// latency has a histogram for each outcome. All exist from the start, so that a
// rate sees the first error.
type latency map[outcome]prometheus.Observer

func newLatency(name, help string, buckets []float64, third outcome) latency {
	histograms := registered.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"outcome"})
	l := latency{}
	for _, how := range []outcome{outcomeOK, outcomeError, third} {
		l[how] = histograms.WithLabelValues(string(how))
	}
	return l
}

// meter measures one load of a Session. It knows only of the calls that this load
// began, so a restart's downtime counts as no call's latency.
type meter struct{ open calls }

func (m meter) observe(update session.Update) {
	for _, record := range update.Records {
		count(record.Event)
		if ended, ok := m.open.apply(record); ok {
			measure(ended)
		}
	}
}

func count(e event.Event) {
	switch e := e.(type) {
	case event.LoopStarted:
		if e.Parent != "" {
			spawns.Inc()
		}
	case event.DelegationRefused:
		refusals.WithLabelValues(string(e.Refusal.Kind)).Inc()
	case event.ModelReplied:
		charge(e.Usage)
	case event.HustleEnded:
		charge(e.Usage)
	case event.SessionEnded:
		finished.WithLabelValues(string(e.Reason)).Inc()
	}
}

func charge(usage inference.Usage) {
	// A counter panics if it is lowered.
	inputTokens.Add(float64(max(usage.InputTokens, 0)))
	outputTokens.Add(float64(max(usage.OutputTokens, 0)))
}

func measure(c call) {
	seconds := max(c.end.Sub(c.start).Seconds(), 0)
	switch c.kind {
	case modelCall:
		modelLatency[c.outcome].Observe(seconds)
	case toolCall:
		toolLatency[c.outcome].Observe(seconds)
	case approvalWait:
	}
}
