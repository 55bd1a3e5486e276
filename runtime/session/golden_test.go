package session_test

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/foreign"
	"github.com/rigger-dev/rigger/runtime/hustle"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
	"github.com/rigger-dev/rigger/runtime/view"
)

// The journals in testdata stand for those in users' stores. Never edit or
// regenerate one: a release that cannot open it would strand their sessions.

type goldenSummary struct {
	phase                         view.Phase
	reason                        event.Reason
	records, modelCalls, children int64
}

var goldenJournals = map[string]goldenSummary{
	"budget-exceeded":  {view.Failed, event.ReasonBudgetExceeded, 23, 2, 0},
	"context-overflow": {view.Failed, event.ReasonContextOverflow, 37, 5, 1},
	"mid-run":          {view.AwaitingApproval, "", 23, 3, 2},
	"mixed-1":          {view.Succeeded, event.ReasonCompleted, 92, 13, 1},
	"mixed-2":          {view.Succeeded, event.ReasonCompleted, 118, 13, 5},
	"model-error":      {view.Failed, event.ReasonModelError, 53, 7, 2},
}

const goldenID = "golden"

func goldenLines(t testing.TB, name string) [][]byte {
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name+".jsonl"))
	require.NoError(t, err)
	var lines [][]byte
	for line := range bytes.Lines(data) {
		lines = append(lines, bytes.TrimSpace(line))
	}
	return lines
}

func goldenStore(t testing.TB, lines [][]byte) (*sqlstore.Store, journal.Writer) {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	writer, err := store.Create(t.Context(), goldenID, "", lines)
	require.NoError(t, err)
	return store, writer
}

// goldenRig is the rig of mid-run.jsonl. It sets all that a revision covers.
func goldenRig(t testing.TB, store journal.Store, client inference.Client) *rig.Definition {
	define := func(options ...loop.Option) loop.Definition {
		definition, err := loop.Define(options...)
		require.NoError(t, err)
		return definition
	}
	model := func(name string) inference.Binding {
		return inference.Binding{Client: client, Model: inference.Model{
			Name: name, MaxOutputTokens: 1000, Effort: "high", ContextWindow: 100_000, Timeout: time.Minute, ExtraBody: []byte(`{"seed":1}`),
		}}
	}
	publish, err := tool.Func(
		tool.Definition{Name: "publish", Description: "Publishes the story.", Schema: []byte(`{"type":"object"}`),
			Policy: tool.Policy{Approval: tool.ApprovalAlways, MaxCalls: 1, Timeout: time.Minute}},
		func(context.Context, tool.Call, struct{}) (string, error) { return "published", nil })
	require.NoError(t, err)

	desk, err := rig.Define(
		rig.WithLoops(
			define(loop.WithName("editor"), loop.WithInstructions("You edit."), loop.WithInference(client, model("editor").Model),
				loop.WithDelegates("checker", "wire"), loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged}),
				loop.WithRuntimes(loop.Runtime{Delegate: "checker", Name: "cheap", Inference: model("cheap"), Efforts: []string{"low"}}),
				loop.WithTools(publish), loop.WithOutputSchema([]byte(`{"type":"object"}`)), loop.WithFingerprint("desk")),
			define(loop.WithName("checker"), loop.WithDescription("Checks a story."), loop.WithInference(client, model("checker").Model),
				loop.WithModes(loop.Mode{Name: "strict", Description: "Finds fault.", Instructions: "Doubt all.", Inference: model("strict"), Tools: []string{"get_*"}})),
			define(loop.WithName("wire"), loop.WithRemote(loop.Remote{Agent: struct{ foreign.Agent }{}})),
		),
		rig.WithPrimers("editor"),
		rig.WithClassifier(hustle.Classifier{Instructions: "Allow reading.", Inference: model("classifier")}),
		rig.WithSource("the desk"),
		rig.WithSessionStore(store),
	)
	require.NoError(t, err)
	return desk
}

func TestGoldenJournalsOpen(t *testing.T) {
	for name, want := range goldenJournals {
		t.Run(name, func(t *testing.T) {
			store, _ := goldenStore(t, goldenLines(t, name))
			got, err := session.Inspect(t.Context(), store, goldenID)
			require.NoError(t, err)
			assert.Equal(t, want, goldenSummary{got.Phase, got.Reason, got.Sequence, got.Usage.ModelCalls, int64(got.QuotaUsed)})
		})
	}
}

// A field that was renamed would be dropped in silence, so each must survive.
func TestGoldenJournalsHoldEveryKindAndLoseNoField(t *testing.T) {
	kinds := map[string]bool{}
	for name := range goldenJournals {
		for _, line := range goldenLines(t, name) {
			var record event.Record
			require.NoError(t, record.UnmarshalJSON(line))
			again, err := record.MarshalJSON()
			require.NoError(t, err)
			assert.Equal(t, string(line), string(again))
			kinds[record.Kind()] = true
		}
	}
	assert.Equal(t, event.Kinds(), slices.Sorted(maps.Keys(kinds)))
}

// The journal stops with one child done, one in a model call, and a tool call
// that waits for approval.
func TestGoldenMidRunJournalRestoresAndFinishes(t *testing.T) {
	model := scripted.New(scripted.ByModel(map[string]scripted.Script{
		"cheap":  scripted.Says("spelling is fine"),
		"editor": scripted.Says(`{"published":true}`),
	}), scripted.WithRecording())
	store, _ := goldenStore(t, goldenLines(t, "mid-run"))
	desk := goldenRig(t, store, model)
	before, err := session.Inspect(t.Context(), store, goldenID)
	require.NoError(t, err)
	require.Equal(t, before.Revision, desk.Revision(), "the same definitions must keep their revision")
	require.Len(t, before.Approvals, 1)

	s, err := desk.Restore(t.Context(), session.Config{ID: goldenID, Controls: []control.Control{
		control.Decision{ID: before.Approvals[0].ID, Approve: true},
	}})
	require.NoError(t, err)
	defer s.Close(t.Context())
	after, err := s.Wait(t.Context())
	require.NoError(t, err)

	assert.Equal(t, view.Succeeded, after.Phase, after.Message)
	assert.JSONEq(t, `{"published":true}`, after.Output)
	assert.Equal(t, 2, after.QuotaUsed)
	requests := model.Requests()
	require.Len(t, requests, 2, "only the call that was in flight, and the editor's next")
	assert.Equal(t, []string{"facts are fine", "spelling is fine"}, requests[1].Responses())
	assert.Equal(t, "published", requests[1].Results()[2].Text)
}

func TestDamagedJournalIsRefusedAndLeftUntouched(t *testing.T) {
	replace := func(old, with string) func([][]byte) [][]byte {
		return func(lines [][]byte) [][]byte {
			i := slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(old)) })
			lines[i] = bytes.Replace(lines[i], []byte(old), []byte(with), 1)
			return lines
		}
	}
	for name, test := range map[string]struct {
		damage func([][]byte) [][]byte
		want   error
	}{
		"gap":                   {func(lines [][]byte) [][]byte { return slices.Delete(lines, 5, 6) }, journal.ErrCorrupt},
		"repeat":                {func(lines [][]byte) [][]byte { return slices.Insert(lines, 5, lines[5]) }, journal.ErrCorrupt},
		"no start":              {replace(`"SessionStarted"`, `"InteractiveSet"`), journal.ErrCorrupt},
		"cut record":            {replace(`"kind":"ModelReplied"`, `"kind":"Mod`), journal.ErrCorrupt},
		"unknown kind":          {replace(`"TurnStarted"`, `"TurnBegan"`), journal.ErrCorrupt},
		"wrong type":            {replace(`"quota":64`, `"quota":"64"`), journal.ErrCorrupt},
		"child beyond quota":    {replace(`"quota":64`, `"quota":1`), journal.ErrCorrupt},
		"child too deep":        {replace(`"depth":3`, `"depth":1`), journal.ErrCorrupt},
		"reply without a call":  {replace(`"ModelCalled"`, `"DeadlineSet"`), journal.ErrCorrupt},
		"tool without approval": {replace(`"ApprovalRequested"`, `"ToolCalled"`), journal.ErrCorrupt},
		"newer format":          {replace(`"v":1,"seq":1,`, `"v":2,"seq":1,`), journal.ErrNewerFormat},
		"newer format midway":   {replace(`"v":1,"seq":9,`, `"v":2,"seq":"9",`), journal.ErrNewerFormat},
	} {
		t.Run(name, func(t *testing.T) {
			lines := test.damage(goldenLines(t, "mid-run"))
			store, owner := goldenStore(t, lines)
			model := scripted.New(scripted.Says("unasked"))

			_, err := goldenRig(t, store, model).Restore(t.Context(), session.Config{ID: goldenID})
			require.ErrorIs(t, err, test.want)

			var stored [][]byte
			for entry, err := range store.Read(t.Context(), goldenID, 0) {
				require.NoError(t, err)
				stored = append(stored, entry.Data)
			}
			assert.Equal(t, lines, stored)
			assert.Zero(t, model.Calls())
			assert.NoError(t, owner.Append(t.Context(), int64(len(lines)), lines[:1]), "the refusal fenced the journal's writer")
		})
	}
}
