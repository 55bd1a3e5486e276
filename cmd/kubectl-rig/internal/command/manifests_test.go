package command_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/bundle"
)

const (
	// offlineURL is for manifests that are only checked.
	offlineURL = "http://127.0.0.1:1/v1"
	header     = "---\napiVersion: rigger.dev/v1alpha1\nkind: "
)

func validate(t testing.TB, code int, manifests string, more ...string) (report bundle.Report) {
	t.Helper()
	got := start(t, strings.NewReader(manifests), append([]string{"validate", "-f", "-", "-o", "json"}, more...)...).wait(t, code)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
	require.Equal(t, code == 0, report.Valid)
	return report
}

func TestValidateReportsEachFaultOnceOnItsOwnObject(t *testing.T) {
	t.Parallel()
	sound := team(offlineURL, "") + header + "Session\nmetadata: {name: s}\nspec: {rig: team, input: Go.}\n"
	for _, c := range []struct{ from, to, want string }{
		{"delegation:", "delegaton:", `stdin:1: error: Loop/lead: ManifestUnreadable: unknown field "spec.delegaton"`},
		{"Managed", "Manged", `Loop/lead: spec.delegation.style: ManifestInvalid: Unsupported value: "Manged"`},
		{"You work.", "[a, b]", "Loop/worker: spec.instructions: ManifestInvalid"},
		{"You work.", "x\n  description: " + strings.Repeat("x", 1<<17), "spec.description: ManifestInvalid: Too long"},
		{"You work.", "x\n  limits: {steps: -1}", "Loop/worker: spec.limits.steps: DefinitionInvalidLimits"},
		{"{name: s}", "{name: Bad_Name}", "Session/Bad_Name: metadata.name: ManifestInvalid"},
		{"{name: worker}", "{name: worker, namespace: other}", "Rig/team: spec.loops[1]: DefinitionLoopNotFound"},
		{"delegates: [worker]", "", "Rig/team: spec.loops[1]: DefinitionUnreachableLoop"},
		{"quota: 300", "quota: 5000", "spec.limits.quota: DefinitionLimitAboveCeiling"},
		{"rig: team", "rig: other", "Session/s: spec.rig: SessionRigNotFound"},
		{"input: Go.", "input: Go., primer: worker", "Session/s: spec.primer: DefinitionUnknownPrimer"},
		{"Go.}\n", "Go.}\n" + header + "Loop\nmetadata: {name: lead}\n", "ManifestDuplicate: it is also defined at stdin:1"},
		{"spec: {rig: team, input: Go.}", "spec:\n\trig: team", "indent with spaces"},
		{"Go.}\n", "Go.}\n```\n", "remove the Markdown fence"},
		{"spec: {rig: team, input: Go.}", "spec:\n  rig:\u00a0team\n  input: Go.", "no-break spaces"},
	} {
		report := validate(t, 1, strings.Replace(sound, c.from, c.to, 1))
		if assert.Len(t, report.Problems, 1, c.want) {
			assert.Contains(t, report.Problems[0].String(), c.want)
		}
		if object := report.Problems[0].Object; strings.HasPrefix(object, "Rig") || object == "Loop/worker" {
			assert.Empty(t, report.Rigs, c.want)
		}
	}
}

func TestValidateTakesWhatAClusterWouldAtOneRevision(t *testing.T) {
	t.Parallel()
	sound := team(offlineURL, "")
	want := validate(t, 0, sound).Rigs
	require.Len(t, want, 1)
	for name, manifests := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(sound, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(sound, "\n", "\r"),
		"empty fields":   sound + "  hustles:\n  activePrimer: null\nstatus: {conditions: [{type: Ready}]}\n",
		"other kinds":    sound + "---\n# nothing\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: lead}\n",
		"generated name": sound + header + "Session\nmetadata: {generateName: s-}\nspec: {rig: team, input: Go.}\n",
	} {
		assert.Equal(t, want, validate(t, 0, manifests).Rigs, name)
	}
	validate(t, 0, strings.Replace(sound, "quota: 300", "quota: 5000", 1), "--max-quota", "5000")
	validate(t, 0, strings.Replace(sound, "{name: team}", "{name: team, namespace: ops}", 1), "-n", "ops")
	validate(t, 1, "")

	warned := validate(t, 0, strings.Replace(sound, "quota: 300", "depth: 1", 1))
	require.Len(t, warned.Problems, 1)
	assert.Equal(t, bundle.Warning, warned.Problems[0].Severity)
}

func TestTheShippedSamplesAreValid(t *testing.T) {
	t.Parallel()
	assert.Contains(t, rig(t, 0, "validate", "-f", "../../../../config/samples").stdout, "review is valid, at revision")
}

func TestConnectChecksToolNames(t *testing.T) {
	t.Parallel()
	tools := startTools(t)
	sound := team(offlineURL, tools.URL)
	assert.Empty(t, validate(t, 0, sound, "--connect").Problems)

	misspelt := strings.Replace(sound, "name: patch", "name: pacth", 1)
	validate(t, 0, misspelt)
	assert.Regexp(t, `Loop/worker: spec.mcpServers\[0\]: .*"pacth".*the server has \["patch"\]`, validate(t, 1, misspelt, "--connect").Problems[0].String())
	assert.Contains(t, validate(t, 0, strings.Replace(sound, "name: patch", `name: "get_*"`, 1), "--connect").Problems[0].Message, "matches none")
	assert.Empty(t, tools.Calls())
}

func TestGraphDrawsCyclesAndFaultsAndNoMarkup(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "team.yaml", strings.Replace(team(offlineURL, ""), "You work.", `x
  delegates: [lead, ghost]
  model: {name: "a\"]; <b>\\N`+"`"+`\e"}`, 1))
	assert.Equal(t, `Rig team: depth 3, quota 300
lead (primer, managed)
└─ worker (model a"]; <b>\N`+"`"+`\u001b)
   ├─ ghost (not in the Rig)
   └─ lead (see above)
`, rig(t, 0, "graph", "team", "-f", file).stdout)

	mermaid := rig(t, 0, "graph", "team", "-f", file, "-o", "mermaid")
	assert.Contains(t, mermaid.stdout, `n1["worker (model a#34;#93;#59; #60;b#62;#92;N#96;#92;u001b)"]`)
	assert.Contains(t, mermaid.stdout, "n1 --> n0\n")
	assert.Contains(t, mermaid.stderr, "DefinitionUnknownDelegate")
	assert.Contains(t, rig(t, 0, "graph", "team", "-f", file, "-o", "dot").stdout,
		`n1 [label="worker (model a&#34;&#93;&#59; &#60;b&#62;&#92;&#92;N&#96;&#92;&#92;u001b)"];`)
}

func BenchmarkValidate(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		var manifests strings.Builder
		names := make([]string, size)
		for i := range size {
			names[i] = fmt.Sprint("loop-", i)
			fmt.Fprintf(&manifests, header+"Loop\nmetadata: {name: %s}\nspec:\n  instructions: Do one thing.\n  delegates: [loop-%d, loop-%d]\n",
				names[i], (2*i+1)%size, (2*i+2)%size)
		}
		fmt.Fprintf(&manifests, header+"Rig\nmetadata: {name: big}\nspec: {loops: [%s], primers: [loop-0], model: {name: m}, limits: {depth: 16}}\n", strings.Join(names, ", "))
		b.Run(fmt.Sprint(size, " loops"), func(b *testing.B) {
			for b.Loop() {
				validate(b, 0, manifests.String())
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/loop")
		})
	}
}
