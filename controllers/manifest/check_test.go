package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

func TestLoopProblemsNameTheirField(t *testing.T) {
	const server = `name: s, url: "http://tools"`
	for spec, want := range map[string]string{
		`model: {timeout: 5 minutes}`:                              "spec.model.timeout DefinitionInvalidDuration",
		`model: {timeout: -1s}`:                                    "spec.model.timeout DefinitionInvalidDuration",
		`model: {name: " "}`:                                       "spec.model DefinitionInvalidModel",
		`model: {contextWindow: -1}`:                               "spec.model.contextWindow DefinitionInvalidModel",
		`model: {baseURL: "ftp://host"}`:                           "spec.model.baseURL DefinitionInvalidConnection",
		`model: {provider: Other}`:                                 "spec.model DefinitionInvalidModel",
		`model: {extraBody: {messages: []}}`:                       "spec.model.extraBody DefinitionInvalidModel",
		`model: {extraBody: [1]}`:                                  "spec.model.extraBody DefinitionInvalidModel",
		`model: {provider: Anthropic, maxTokensField: max_tokens}`: "spec.model.maxTokensField DefinitionInvalidModel",
		`model: {apiKeySecretRef: {name: other/key, key: k}}`:      "spec.model.apiKeySecretRef.name DefinitionInvalidConnection",
		`model: {caSecretRef: {name: ca}}`:                         "spec.model.caSecretRef.key DefinitionInvalidConnection",
		`model: {headers: [{name: X-A}]}`:                          "spec.model.headers[0] DefinitionInvalidConnection",
		`model: {headers: [{name: X-A, value: "a\nb"}]}`:           "spec.model.headers[0] DefinitionInvalidConnection",
		`delegates: [a, " "]`:                                      "spec.delegates[1] DefinitionBlankDelegate",
		`modes: [{name: m}, {name: m}]`:                            "spec.modes[1] DefinitionInvalidMode",
		`modes: [{name: m, tools: ["["]}]`:                         "spec.modes[0] DefinitionInvalidMode",
		`runtimes: [{delegate: a, name: r, model: {name: m}}]`:     "spec.runtimes[0] DefinitionInvalidRuntime",
		`{delegates: [a], runtimes: [{delegate: a, name: r}]}`:     "spec.runtimes[0] DefinitionInvalidRuntime",
		`outputSchema: {type: thing}`:                              "spec.outputSchema DefinitionInvalidOutputSchema",
		`limits: {steps: -1}`:                                      "spec.limits.steps DefinitionInvalidLimits",
		`remote: {}`:                                               "spec.remote.url DefinitionInvalidConnection",
		`{remote: {url: "http://a"}, instructions: x}`:             "spec.instructions DefinitionInvalidRemote",
		`{remote: {url: "http://a"}, model: {effort: low}}`:        "spec.model DefinitionInvalidRemote",

		`mcpServers: [{` + server + `}]`:                                          "spec.mcpServers[0].tools DefinitionInvalidTools",
		`mcpServers: [{url: "http://tools", tools: [{name: t}]}]`:                 "spec.mcpServers[0].name DefinitionInvalidTools",
		`mcpServers: [{` + server + `, tools: [{name: "["}]}]`:                    "spec.mcpServers[0].tools[0].name DefinitionInvalidTools",
		`mcpServers: [{` + server + `, tools: [{name: t, maxCalls: -1}]}]`:        "spec.mcpServers[0].tools[0].maxCalls DefinitionInvalidTools",
		`mcpServers: [{` + server + `, tools: [{name: t, approvalTimeout: 1h}]}]`: "spec.mcpServers[0].tools[0].approvalTimeout DefinitionInvalidTools",
		`outputSchema: {description: ` + strings.Repeat("x", 64<<10) + `}`:        "spec.outputSchema DefinitionTooLarge",
	} {
		revision, problems := manifest.CheckLoop("a", parse[v1alpha1.LoopSpec](t, spec))
		assert.Equal(t, []string{"Invalid " + want}, findings(problems), "%.100s", spec)
		assert.Empty(t, revision)
	}
}

func TestRigProblemsAreClassed(t *testing.T) {
	const model = `, model: {name: m}}`
	for name, tc := range map[string]struct {
		rig, loops string
		want       []string
	}{
		"every fault at once": {`{loops: [a, a, "", A/b], primers: [a, a, x], limits: {quota: -1, depth: 17}` + model, `a: {}`, []string{
			"Invalid spec.loops[3] DefinitionInvalidName", "Invalid spec.loops[1] DefinitionDuplicateLoop", "Invalid spec.loops[2] DefinitionBlankLoop",
			"Invalid spec.primers[1] DefinitionDuplicatePrimer", "Invalid spec.primers[2] DefinitionUnknownPrimer",
			"Invalid spec.activePrimer DefinitionInvalidActivePrimer", "Conflict spec.loops[3] DefinitionUnreachableLoop",
			"Invalid spec.limits.quota DefinitionInvalidDelegationLimits", "Invalid spec.limits.depth DefinitionLimitAboveCeiling",
		}},
		"a missing Loop may reach the rest":  {`{loops: [a, b], primers: [a]` + model, `b: {}`, []string{"Missing spec.loops[0] DefinitionLoopNotFound"}},
		"a Loop with parameters but no name": {`{loops: [a], primers: [a]}`, `a: {model: {effort: low}}`, []string{"Conflict spec.loops[0] DefinitionMissingModel"}},
		"a broken Loop":                      {`{loops: [a], primers: [a]` + model, `a: {limits: {steps: -1}}`, []string{"Conflict spec.limits.steps DefinitionInvalidLimits"}},
		"a broken model is reported once": {
			`{loops: [a, b], primers: [a], model: {name: m, baseURL: nowhere}}`, `{a: {delegates: [b]}, b: {}}`,
			[]string{"Invalid spec.model.baseURL DefinitionInvalidConnection"},
		},
		"a classifier with no model": {
			`{loops: [a], primers: [a], hustles: {classifier: {instructions: x}}}`, `a: {model: {name: m}}`,
			[]string{"Invalid spec.hustles.classifier.model DefinitionInvalidClassifier"},
		},
		"a Loop too deep": {`{loops: [a, b], primers: [a], limits: {depth: 1}` + model, `{a: {delegates: [b]}, b: {}}`, []string{"Advisory spec.loops[1] DefinitionLoopTooDeep"}},
	} {
		t.Run(name, func(t *testing.T) {
			build := bundle(t, tc.rig, tc.loops).Build(manifest.Environment{Ceilings: manifest.DefaultCeilings()})
			assert.Equal(t, tc.want, findings(build.Problems))
			assert.Equal(t, len(build.Problems.Blocking()) == 0, build.Definition != nil)
		})
	}
}

func TestADefaultAboveTheCeilingIsRefused(t *testing.T) {
	build := bundle(t, `{loops: [a], primers: [a], model: {name: m}}`, `a: {}`).Build(manifest.Environment{Ceilings: manifest.Ceilings{Quota: 10}})
	assert.Equal(t, "spec.limits.quota: DefinitionLimitAboveCeiling: quota 64 is above the operator's ceiling; set it to 10 or less, or have --max-quota raised",
		build.Problems.Summary())
}

func TestSessionProblemsNameTheirField(t *testing.T) {
	for spec, want := range map[string]string{
		`{input: x}`:           "spec.rig DefinitionInvalidName",
		`{rig: r, input: " "}`: "spec.input SessionMissingInput",
		`{rig: r, interactive: true, limits: {tokens: -1}}`:                  "spec.limits.tokens DefinitionInvalidBudget",
		`{rig: r, input: x, limits: {quota: 5000}}`:                          "spec.limits.quota DefinitionLimitAboveCeiling",
		`{rig: r, input: x, activeDeadlineSeconds: 0}`:                       "spec.activeDeadlineSeconds SessionInvalidTime",
		`{rig: r, input: x, activeDeadlineSeconds: 9223372037}`:              "spec.activeDeadlineSeconds SessionInvalidTime",
		`{rig: r, input: x, ttlSecondsAfterFinished: -1}`:                    "spec.ttlSecondsAfterFinished SessionInvalidTime",
		`{rig: r, input: x, messages: [{text: a}]}`:                          "spec.messages[0].id SessionInvalidMessage",
		`{rig: r, input: x, messages: [{id: m}]}`:                            "spec.messages[0].text SessionInvalidMessage",
		`{rig: r, input: x, messages: [{id: m, text: a}, {id: m, text: b}]}`: "spec.messages[1].id SessionInvalidMessage",
		`{rig: r, input: x, approvals: [{id: a}]}`:                           "spec.approvals[0].decision SessionInvalidApproval",
		`{rig: r, input: x, approvals: [{decision: Deny}]}`:                  "spec.approvals[0].id SessionInvalidApproval",
		`{rig: r, input: x, closeAgents: [""]}`:                              "spec.closeAgents[0] SessionInvalidAgentID",
		`{rig: r, input: ` + strings.Repeat("é", 400<<10) + `}`:              "spec DefinitionTooLarge",
	} {
		problems := manifest.CheckSession(parse[v1alpha1.SessionSpec](t, spec), manifest.DefaultCeilings())
		assert.Equal(t, []string{"Invalid " + want}, findings(problems), "%.100s", spec)
	}
}

func TestASessionMayOnlyTightenLimits(t *testing.T) {
	build := bundle(t, `{loops: [a], primers: [a], model: {name: m}}`, `a: {}`).Build(manifest.Environment{})
	within := v1alpha1.SessionSpec{Limits: v1alpha1.Limits{Depth: 3, Quota: 64, ModelCalls: 2000, Tokens: 1 << 40}}
	assert.Empty(t, manifest.CheckSessionAgainst(within, build))

	above := v1alpha1.SessionSpec{Limits: v1alpha1.Limits{Depth: 4, Quota: 65, ModelCalls: 2001}}
	assert.Equal(t, []string{
		"Conflict spec.limits.depth SessionLimitAboveRig", "Conflict spec.limits.quota SessionLimitAboveRig", "Conflict spec.limits.modelCalls SessionLimitAboveRig",
	}, findings(manifest.CheckSessionAgainst(above, build)))
}

func TestASummaryIsBounded(t *testing.T) {
	b := manifest.Bundle{Spec: v1alpha1.RigSpec{Primers: []string{"loop-0"}}}
	for i := range 5000 {
		b.Spec.Loops = append(b.Spec.Loops, fmt.Sprint("loop-", i))
	}
	summary := b.Build(manifest.Environment{}).Problems.Summary()
	assert.Less(t, len(summary), 8<<10)
	assert.Regexp(t, `; and 49\d\d more$`, summary)
}
