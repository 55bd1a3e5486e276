package telemetry_test

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/controllers/telemetry"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/session"
)

func TestATraceFollowsTheTreeAcrossARestart(t *testing.T) {
	received := newReceiver(t)
	restartTracing := func() *telemetry.Tracer {
		tracer := received.newTracer(1)
		cluster.RestartOperator(t, riggertest.WithOptions(func(o *controllers.Options) { o.Tracer = tracer }))
		return tracer
	}
	t.Cleanup(func() { cluster.RestartOperator(t) })
	first := restartTracing()
	r := startReview(t)
	second := restartTracing()
	finished := r.finish()
	require.NoError(t, first.Close())
	require.NoError(t, second.Close())

	assert.Equal(t, `invoke_workflow team
  invoke_agent lead
    chat large
    refuse_delegation: DelegateUnauthorizedAgent
    invoke_agent worker
      chat small: error
      chat small
      await_approval echo
      execute_tool echo
      chat small
    chat large
`, received.tree())

	var input, output int64
	for _, span := range received.spans {
		assert.Equal(t, strings.ReplaceAll(string(finished.UID), "-", ""), hex.EncodeToString(span.GetTraceId()))
		assert.Equal(t, "review", valueOf(span, "rigger.session.name").GetStringValue())
		assert.GreaterOrEqual(t, int64(span.GetStartTimeUnixNano()), finished.CreationTimestamp.UnixNano(), span.GetName())
		assert.GreaterOrEqual(t, span.GetEndTimeUnixNano(), span.GetStartTimeUnixNano(), span.GetName())
		input += valueOf(span, "gen_ai.usage.input_tokens").GetIntValue()
		output += valueOf(span, "gen_ai.usage.output_tokens").GetIntValue()
	}
	assert.Equal(t, finished.Status.Usage.InputTokens, input)
	assert.Equal(t, finished.Status.Usage.OutputTokens, output)
	assert.NotContains(t, string(received.raw), private)
}

func TestATraceShowsBackgroundWorkAndWhatWasCutOff(t *testing.T) {
	received := newReceiver(t)
	tracer := received.newTracer(1)
	play(tracer, uuid.NewString(), []step{
		{"", event.SessionStarted{}},
		{"a", event.LoopStarted{Loop: "lead"}},
		{"a", event.TurnStarted{}},
		{"b", event.LoopStarted{Loop: "worker", Parent: "a"}},
		{"b", event.InputQueued{Request: &event.Request{Background: true}}},
		{"a", event.TurnEnded{Reason: event.ReasonCompleted}},
		{"a", event.TurnStarted{}},
		// The worker gets to its request only during the lead's next turn.
		{"b", event.TurnStarted{Inputs: []int64{5}}},
		{"b", event.HustleCalled{Hustle: 1, Model: "summary"}},
		{"b", event.ModelCalled{Model: "small"}},
		{"b", event.HustleEnded{Hustle: 1}},
		{"b", event.AttemptLost{}},
		{"b", event.ToolCalled{Tool: "get"}},
		{"b", event.ToolLost{}},
		{"b", event.ModelCalled{Model: "small"}},
		{"b", event.TurnEnded{Reason: event.ReasonInterrupted}},
		{"a", event.ModelCalled{Model: "large"}},
		{"a", event.TurnEnded{Reason: event.ReasonModelError}},
		{"", event.SessionEnded{Reason: event.ReasonModelError}},
	})
	require.NoError(t, tracer.Close())

	assert.Equal(t, `invoke_workflow team: ModelError
  invoke_agent lead
    invoke_agent worker
      chat summary
      chat small: aborted
      execute_tool get: aborted
      chat small: aborted
  invoke_agent lead: ModelError
    chat large: error
`, received.tree())
}

func TestARatioPicksThatShareOfSessions(t *testing.T) {
	for ratio, want := range map[float64]int{0: 0, 0.1: 100, 1: 1000} {
		received := newReceiver(t)
		tracer := received.newTracer(ratio)
		for i := range 1000 {
			uid := uuid.NewSHA1(uuid.Nil, fmt.Append(nil, i)).String()
			play(tracer, uid, []step{{"", event.SessionStarted{}}, {"", event.SessionEnded{Reason: event.ReasonCompleted}}})
		}
		require.NoError(t, tracer.Close())
		assert.InDelta(t, want, len(received.spans), float64(min(want, 1000-want))/4, ratio)
	}
}

func TestTracingIsOffUntilAnEndpointIsSet(t *testing.T) {
	tracer, err := telemetry.NewTracer(t.Context(), telemetry.TraceOptions{Ratio: 1})
	require.NoError(t, err)
	assert.Nil(t, tracer)
	assert.NoError(t, tracer.Close())
}

func TestBadTraceOptionsAreRefused(t *testing.T) {
	for options, want := range map[*telemetry.TraceOptions]string{
		{Endpoint: "localhost:4317"}:                        "not an HTTP URL",
		{Endpoint: "http://"}:                               "not an HTTP URL",
		{Endpoint: "http://me:" + private + "@127.0.0.1:1"}: "OTEL_EXPORTER_OTLP_HEADERS",
		{Ratio: 1.5}:        "from 0 to 1",
		{Ratio: math.NaN()}: "from 0 to 1",
	} {
		_, err := telemetry.NewTracer(t.Context(), *options)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), private)
	}
}

// BenchmarkObserve is what metrics add to a Session of six model calls.
func BenchmarkObserve(b *testing.B) {
	steps := slices.Repeat([]step{{"a", event.ModelCalled{}}, {"a", event.ModelReplied{}}, {"a", event.InputQueued{}}, {"a", event.TurnEnded{}}}, 6)
	for b.Loop() {
		play(nil, "", steps)
	}
}

type step struct {
	agent identity.AgentID
	event event.Event
}

// play commits the records of a Session's first load.
func play(tracer *telemetry.Tracer, uid string, steps []step) {
	s := &v1alpha1.Session{Spec: v1alpha1.SessionSpec{Rig: "team"}}
	s.UID = types.UID(uid)
	observe := telemetry.Observe(nil, tracer, nil)(s)
	for i, step := range steps {
		observe(session.Update{Records: []event.Record{{Sequence: int64(i + 1), Agent: step.agent, Event: step.event}}})
	}
	observe(session.Update{Closed: true})
}

// receiver takes OTLP over HTTP. Read it once its tracers are closed.
type receiver struct {
	t   *testing.T
	url string

	mu    sync.Mutex
	raw   []byte
	spans []*otlp.Span
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) newTracer(ratio float64) *telemetry.Tracer {
	tracer, err := telemetry.NewTracer(r.t.Context(), telemetry.TraceOptions{Endpoint: r.url, Ratio: ratio})
	require.NoError(r.t, err)
	return tracer
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	assert.Equal(r.t, "/v1/traces", request.URL.Path)
	body, err := io.ReadAll(request.Body)
	assert.NoError(r.t, err)
	var export collector.ExportTraceServiceRequest
	assert.NoError(r.t, proto.Unmarshal(body, &export))

	r.mu.Lock()
	defer r.mu.Unlock()
	r.raw = append(r.raw, body...)
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			r.spans = append(r.spans, scope.GetSpans()...)
		}
	}
}

// tree draws the spans, with their errors, and demands that each is in it once.
func (r *receiver) tree() string {
	spans := slices.SortedFunc(slices.Values(r.spans), func(x, y *otlp.Span) int {
		return cmp.Compare(valueOf(x, "rigger.sequence").GetIntValue(), valueOf(y, "rigger.sequence").GetIntValue())
	})
	var drawn strings.Builder
	var draw func(parent []byte, indent string)
	draw = func(parent []byte, indent string) {
		for _, span := range spans {
			if slices.Equal(span.GetParentSpanId(), parent) {
				drawn.WriteString(indent + strings.TrimSuffix(span.GetName()+": "+valueOf(span, "error.type").GetStringValue(), ": ") + "\n")
				draw(span.GetSpanId(), indent+"  ")
			}
		}
	}
	draw(nil, "")
	assert.Equal(r.t, len(spans), strings.Count(drawn.String(), "\n"))
	return drawn.String()
}

func valueOf(span *otlp.Span, key string) *common.AnyValue {
	for _, attribute := range span.GetAttributes() {
		if attribute.GetKey() == key {
			return attribute.GetValue()
		}
	}
	return nil
}
