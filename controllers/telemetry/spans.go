package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/rigger-dev/rigger/runtime/event"
)

// span follows OpenTelemetry's conventions for generative AI. Its names come from
// manifests and tool lists, and its failure is a code: the text of an error may
// quote a prompt.
type span struct {
	name string
	kind trace.SpanKind
	// sequence and parent name spans. The root's parent is zero.
	sequence, parent int64
	start, end       time.Time
	failure          string
	attributes       []attribute.KeyValue
}

// operation begins a span that the conventions name by an operation and its subject.
func operation(name string, subjectKey attribute.Key, subject string) span {
	return span{name: name + " " + subject, attributes: []attribute.KeyValue{attribute.String("gen_ai.operation.name", name), subjectKey.String(subject)}}
}

func (s *span) add(attributes ...attribute.KeyValue) {
	s.attributes = append(s.attributes, attributes...)
}

func (s *span) endFor(reason event.Reason) {
	s.add(attribute.String("rigger.reason", string(reason)))
	if reason != event.ReasonCompleted && reason != event.ReasonCancelled && reason != event.ReasonInterrupted {
		s.failure = string(reason)
	}
}

func (t *sessionTrace) sessionSpan(end time.Time, e event.SessionEnded) span {
	s := operation("invoke_workflow", "gen_ai.workflow.name", t.rig)
	s.sequence, s.start, s.end = rootSequence, t.start, end
	s.endFor(e.Reason)
	return s
}

func (a *agent) turnSpan(end time.Time, e event.TurnEnded) span {
	s := operation("invoke_agent", "gen_ai.agent.name", string(a.Loop))
	s.sequence, s.parent, s.start, s.end = a.turn, a.asker, a.turnStart, end
	if a.Foreign {
		s.kind = trace.SpanKindClient
	}
	s.add(attribute.String("gen_ai.agent.id", string(a.id)), attribute.String("gen_ai.agent.version", a.Revision))
	s.endFor(e.Reason)
	return s
}

func (a *agent) callSpan(c call) (s span) {
	switch c.kind {
	case modelCall:
		s = operation("chat", "gen_ai.request.model", c.name)
		s.kind = trace.SpanKindClient
		s.add(attribute.Bool("rigger.hustle", c.hustle))
		if c.outcome == outcomeOK {
			s.add(attribute.Int64("gen_ai.usage.input_tokens", c.usage.InputTokens), attribute.Int64("gen_ai.usage.output_tokens", c.usage.OutputTokens))
		}
	case toolCall:
		s = operation("execute_tool", "gen_ai.tool.name", c.name)
	case approvalWait:
		s = span{name: "await_approval " + c.name, attributes: []attribute.KeyValue{attribute.String("gen_ai.tool.name", c.name)}}
	}
	s.sequence, s.parent, s.start, s.end = c.sequence, a.within(), c.start, c.end
	if c.outcome != outcomeOK {
		s.failure = string(c.outcome)
	}
	return s
}

func (a *agent) refusalSpan(r event.Record, e event.DelegationRefused) span {
	return span{name: "refuse_delegation", sequence: r.Sequence, parent: a.within(), start: r.Time, end: r.Time, failure: string(e.Refusal.Kind)}
}

// send queues a span for the exporter, and never waits.
func (t *sessionTrace) send(s span) {
	ctx := context.WithValue(context.Background(), givenIDs{}, spanContext(t.id, s.sequence))
	if s.parent != 0 {
		ctx = trace.ContextWithSpanContext(ctx, spanContext(t.id, s.parent))
	}
	s.add(
		attribute.String("gen_ai.conversation.id", string(t.uid)),
		attribute.String("rigger.session.namespace", t.namespace),
		attribute.String("rigger.session.name", t.name),
		attribute.Int64("rigger.sequence", s.sequence),
	)
	_, sent := t.tracer.spans.Start(ctx, s.name, trace.WithSpanKind(s.kind), trace.WithTimestamp(s.start), trace.WithAttributes(s.attributes...))
	if s.failure != "" {
		sent.SetAttributes(attribute.String("error.type", s.failure))
		sent.SetStatus(codes.Error, s.failure)
	}
	sent.End(trace.WithTimestamp(s.end))
}
