package telemetry

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
)

// rootSequence is that of the record which begins a Session's own span.
const rootSequence = 1

// sessionTrace folds one Session's records into spans. A span is known by the
// sequence of the record that begins it, and is sent by whichever process commits
// the record that ends it.
type sessionTrace struct {
	tracer *Tracer
	store  journal.Store
	id     trace.TraceID

	uid                  identity.SessionID
	namespace, name, rig string

	// sequence is that of the last record folded in.
	sequence int64
	broken   bool
	start    time.Time
	agents   map[identity.AgentID]*agent
	open     calls
}

// agent is what is known of an agent and of its latest turn.
type agent struct {
	id identity.AgentID
	event.LoopStarted
	// askers holds the parent's turn behind each input that waits.
	askers map[int64]int64
	// turn is the span of the latest turn, and asker the span that it lies under.
	turn, asker int64
	turnStart   time.Time
}

// resume returns nil for a Session that is not traced. A trace's id is the UID.
func (t *Tracer) resume(store journal.Store, s *v1alpha1.Session) *sessionTrace {
	if t == nil {
		return nil
	}
	id, err := uuid.Parse(string(s.UID))
	if err != nil || !t.samples(trace.TraceID(id)) {
		return nil
	}
	return &sessionTrace{
		tracer: t, store: store, id: trace.TraceID(id),
		uid: identity.SessionID(s.UID), namespace: s.Namespace, name: s.Name, rig: s.Spec.Rig,
		agents: map[identity.AgentID]*agent{}, open: calls{},
	}
}

func (t *sessionTrace) observe(update session.Update) {
	if t.broken || len(update.Records) == 0 {
		return
	}
	if err := t.catchUp(update.Records[0].Sequence - 1); err != nil {
		t.broken = true
		logf.Log.WithName("telemetry").Error(err, "Left a part of a Session out of its trace", "namespace", t.namespace, "name", t.name)
		return
	}
	for _, record := range update.Records {
		t.apply(record, t.send)
	}
}

// catchUp learns which spans earlier loads left open. It reads only at a load's
// first commit, which the reconciler makes.
func (t *sessionTrace) catchUp(through int64) error {
	if t.sequence >= through {
		return nil
	}
	for record, err := range session.Records(context.Background(), t.store, t.uid, t.sequence) {
		if err != nil || record.Sequence > through {
			return err
		}
		t.apply(record, func(span) {})
	}
	return nil
}

// apply folds in a record, and passes on the spans that it ends.
func (t *sessionTrace) apply(r event.Record, ended func(span)) {
	t.sequence = r.Sequence
	switch e := r.Event.(type) {
	case event.SessionStarted:
		t.start = r.Time
	case event.SessionEnded:
		ended(t.sessionSpan(r.Time, e))
	case event.LoopStarted:
		t.agents[r.Agent] = &agent{id: r.Agent, LoopStarted: e, askers: map[int64]int64{}, asker: rootSequence}
	default:
		if a := t.agents[r.Agent]; a != nil {
			t.applyToAgent(a, r, ended)
		}
	}
}

func (t *sessionTrace) applyToAgent(a *agent, r event.Record, ended func(span)) {
	if c, ok := t.open.apply(r); ok {
		ended(a.callSpan(c))
	}
	switch e := r.Event.(type) {
	case event.InputQueued:
		if parent := t.agents[a.Parent]; parent != nil && e.Request != nil {
			a.askers[r.Sequence] = parent.within()
		}
	case event.TurnStarted:
		a.startTurn(r, e.Inputs)
	case event.TurnEnded:
		ended(a.turnSpan(r.Time, e))
	case event.DelegationRefused:
		ended(a.refusalSpan(r, e))
	}
}

// startTurn puts a turn under the parent's turn that asked for it. One that a
// hand-back began stays where the agent's last turn was.
func (a *agent) startTurn(r event.Record, inputs []int64) {
	a.turn, a.turnStart = r.Sequence, r.Time
	for _, input := range inputs {
		if asker, ok := a.askers[input]; ok {
			a.asker = asker
			delete(a.askers, input)
		}
	}
}

// within is the span under which the agent's acts lie.
func (a *agent) within() int64 { return max(a.turn, rootSequence) }
