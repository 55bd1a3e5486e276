package telemetry

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	tracesPath = "/v1/traces"
	// queuedSpans bounds what waits for a slow receiver. Further spans are dropped.
	queuedSpans  = 8192
	flushTimeout = 3 * time.Second
)

// TraceOptions say where traces go.
type TraceOptions struct {
	// Endpoint is the URL of an OTLP/HTTP receiver. Empty turns tracing off.
	Endpoint string
	// Ratio is the share of Sessions to trace, from 0 to 1.
	Ratio float64
}

// Tracer sends a trace for each Session. A nil Tracer sends none.
type Tracer struct {
	provider *sdktrace.TracerProvider
	spans    trace.Tracer
	ratio    float64
}

// NewTracer returns nil if there is no Endpoint. The exporter takes its headers and
// TLS settings from the OTEL_EXPORTER_OTLP_* variables.
func NewTracer(ctx context.Context, options TraceOptions) (*Tracer, error) {
	if !(options.Ratio >= 0 && options.Ratio <= 1) {
		return nil, fmt.Errorf("the ratio of traced Sessions is %v; give a number from 0 to 1", options.Ratio)
	}
	if options.Endpoint == "" {
		return nil, nil
	}
	endpoint, err := tracesURL(options.Endpoint)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "rigger")), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(endpoint))
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter, sdktrace.WithMaxQueueSize(queuedSpans)),
		sdktrace.WithResource(service),
		sdktrace.WithIDGenerator(givenIDs{}),
		// Whole Sessions are sampled before any span is made.
		sdktrace.WithSampler(sdktrace.AlwaysSample()),
	)
	return &Tracer{provider: provider, spans: provider.Tracer("github.com/rigger-dev/rigger"), ratio: options.Ratio}, nil
}

// tracesURL does not repeat a bad endpoint, which may hold a password.
func tracesURL(endpoint string) (string, error) {
	u, err := url.Parse(endpoint)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "", errors.New("the OTLP endpoint is not an HTTP URL; give one such as http://collector:4318")
	case u.User != nil || u.RawQuery != "":
		return "", errors.New("the OTLP endpoint has a user or a query; put credentials in OTEL_EXPORTER_OTLP_HEADERS")
	case !strings.HasSuffix(u.Path, tracesPath):
		u = u.JoinPath(tracesPath)
	}
	return u.String(), nil
}

// Close sends the spans that are left, for a few seconds at most. Call it after
// the manager has stopped.
func (t *Tracer) Close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	return t.provider.Shutdown(ctx)
}

// samples gives one verdict on a trace in every replica. It reads the last seven
// bytes, which in a UID are all random.
func (t *Tracer) samples(id trace.TraceID) bool {
	const bits = 56
	return float64(binary.BigEndian.Uint64(id[8:])%(1<<bits)) < t.ratio*(1<<bits)
}

// spanContext names the span that begins with a record, alike in every process.
func spanContext(id trace.TraceID, sequence int64) trace.SpanContext {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(id[:], uint64(sequence)))
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: id, SpanID: trace.SpanID(sum[:8]), TraceFlags: trace.FlagsSampled})
}

// givenIDs gives a span the ids that its context holds under the key givenIDs{}.
type givenIDs struct{}

func (g givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	given, _ := ctx.Value(g).(trace.SpanContext)
	return given.TraceID(), given.SpanID()
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}
