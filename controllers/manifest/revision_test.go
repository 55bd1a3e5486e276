package manifest_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/controllers/manifest"
)

// Users pin these in Git, and journals hold them. A release must not change them.
func TestRevisionsAreStableAcrossReleases(t *testing.T) {
	b := everything(t)
	assert.Equal(t, "ceec667465b18dbe26f1b2e06ab64328", mustBuild(t, b, manifest.Environment{}).Revision())

	revision, problems := manifest.CheckLoop("lead", b.Loops["lead"])
	require.Empty(t, problems)
	assert.Equal(t, "5d148c251d2ae7f3de182b8145eeb75a", revision)

	least := bundle(t, `{loops: [a], primers: [a], model: {name: m}}`, `a: {}`)
	assert.Equal(t, "862fa8da07fec4a103668a18703531bb", mustBuild(t, least, manifest.Environment{}).Revision())
}

func TestRevisionIsTheSameOfflineConnectedAndRestored(t *testing.T) {
	b := everything(t, `tools: ["get_*"]`, `tools: []`)
	offline := mustBuild(t, b, manifest.Environment{}).Revision()
	assert.Equal(t, offline, mustBuild(t, b, connected(t)).Revision())

	pinned, err := json.Marshal(b)
	require.NoError(t, err)
	restored, err := manifest.ParseBundle(string(pinned))
	require.NoError(t, err)
	assert.Equal(t, offline, mustBuild(t, restored, manifest.Environment{}).Revision())
}

func TestEveryFieldChangesTheRevision(t *testing.T) {
	seen := map[string]string{mustBuild(t, everything(t), manifest.Environment{}).Revision(): "the original"}
	for from, to := range map[string]string{
		"Plans the": "Runs the", "You lead": "You run", "name: large\n": "name: huge\n", "Tokens: 1000": "Tokens: 1001",
		"max_tokens": "max_completion_tokens", "effort: high": "effort: low", "100000": "100001", "90s": "91s",
		"740993": "740992", "provider: Anthropic": "provider: OpenAIResponses", "models/v1": "models/v2", "key: apiKey": "key: other",
		"value: ops": "value: dev", "key: signature": "key: other", "name: corp": "name: other", "Managed": "SyncOnly",
		"delegates: [worker,": "delegates: [lead, worker,", "name: strict": "name: lax", "Finds fault": "Finds joy", "unproven": "proven",
		"name: larger": "name: larger, baseURL: 'http://other'", `tools: ["get_*"]`: "tools: []", "name: cheap": "name: free",
		"name: tiny": "name: tiny, baseURL: 'http://other'", "low, medium": "low", "name: cluster": "name: other", "tools:8080": "tools:8081",
		"name: tools,": "name: other,", "SSE": "StreamableHTTP", "timeout: 1m": "timeout: 2m", "idempotent: true": "idempotent: false",
		"approval: Classify": "approval: Always", "Timeout: 1h": "Timeout: 2h", "maxCalls: 1": "maxCalls: 2", "name: patch": "name: put",
		"[verdict]": "[other]", "steps: 10": "steps: 11", "Calls: 4": "Calls: 5", "4096": "4097", "http://auditor": "http://other",
		"20m": "21m", "activePrimer: lead": "activePrimer: worker", "primers: [lead, worker]": "primers: [lead]", "name: small": "name: other",
		"gateway": "other", "depth: 2": "depth: 3", "quota: 8": "quota: 9", "modelCalls: 100": "modelCalls: 101", "50000": "50001",
		"Concurrent: 3": "Concurrent: 4", "Queued: 5": "Queued: 6", "Concurrent: 6": "Concurrent: 7", "Queued: 7": "Queued: 8",
		"label changes": "all changes", "name: judge": "name: judge, baseURL: 'http://other'",
	} {
		revision := mustBuild(t, everything(t, from, to), manifest.Environment{}).Revision()
		assert.Empty(t, seen[revision], "changing %q gives a revision that was seen before", from)
		seen[revision] = from
	}
}

func TestSpellingDoesNotChangeTheRevision(t *testing.T) {
	want := mustBuild(t, everything(t), manifest.Environment{}).Revision()
	for from, to := range map[string]string{
		"[worker, auditor]\n  delegation":   "[auditor, worker, worker]\n  delegation",
		"loops: [lead, worker, auditor]":    "loops: [auditor, lead, worker]",
		"90s":                               "1m30s",
		"    provider: OpenAI\n":            "",
		"idempotent: true":                  "idempotent: true, approval: Never",
		"type: object, required: [verdict]": "required: [verdict], type: object",
		"{name: review}":                    "{name: other, labels: {a: b}}",
	} {
		assert.Equal(t, want, mustBuild(t, everything(t, from, to), manifest.Environment{}).Revision(), "after changing %q", from)
	}
}

func TestWritingOutADefaultDoesNotChangeTheRevision(t *testing.T) {
	implicit := everything(t, "    transport: SSE\n    timeout: 1m\n", "", "depth: 2, ", "", "steps: 10, ", "", ", timeout: 20m", "")
	explicit := everything(t, "SSE", "StreamableHTTP", "timeout: 1m", "timeout: 5m", "depth: 2", "depth: 3", "steps: 10", "steps: 25", "20m", "1h")
	assert.Equal(t, mustBuild(t, implicit, manifest.Environment{}).Revision(), mustBuild(t, explicit, manifest.Environment{}).Revision())
}
