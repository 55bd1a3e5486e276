package admission_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const ref = `{name: key, key: k}`

func mayGet(secret string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret}, Verbs: []string{"get"}}
}

func TestReferringToASecretNeedsTheRightToGetIt(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	holder, other := admin.as("holder", mayGet("key")), admin.as("other", mayGet("another"))
	const server = `name: s, url: "http://tools", tools: [{name: t}]`

	for object, path := range map[string]string{
		`Loop l {model: {apiKeySecretRef: ` + ref + `}}`:                                                              "spec.model",
		`Loop l {model: {caSecretRef: ` + ref + `}}`:                                                                  "spec.model",
		`Loop l {model: {headers: [{name: X-Key, secretRef: ` + ref + `}]}}`:                                          "spec.model",
		`Loop l {modes: [{name: m, model: {apiKeySecretRef: ` + ref + `}}]}`:                                          "spec.modes[0].model",
		`Loop l {delegates: [a], runtimes: [{delegate: a, name: r, model: {name: m, apiKeySecretRef: ` + ref + `}}]}`: "spec.runtimes[0].model",
		`Loop l {mcpServers: [{` + server + `, tokenSecretRef: ` + ref + `}]}`:                                        "spec.mcpServers[0]",
		`Loop l {mcpServers: [{` + server + `, caSecretRef: ` + ref + `}]}`:                                           "spec.mcpServers[0]",
		`Loop l {mcpServers: [{` + server + `, headers: [{name: X-Key, secretRef: ` + ref + `}]}]}`:                   "spec.mcpServers[0]",
		`Loop l {remote: {url: "http://agent", tokenSecretRef: ` + ref + `}}`:                                         "spec.remote",
		`Rig r {loops: [a], primers: [a], model: {apiKeySecretRef: ` + ref + `}}`:                                     "spec.model",
		`Rig r {loops: [a], primers: [a], hustles: {classifier: {model: {name: m, apiKeySecretRef: ` + ref + `}}}}`:   "spec.hustles.classifier.model",
	} {
		other.create(object).denies(path + `: SecretForbidden: this refers to Secret "key", which user "other" may not get`)
		other.create(object, client.DryRunAll).denies("SecretForbidden")
		holder.create(object, client.DryRunAll).warns()
	}
}

func TestOnlyThePartsThatReferToASecretAreGuarded(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	const guarded = `{name: s, url: "http://tools", tokenSecretRef: ` + ref + `, tools: [{name: t}]}`
	admin.store(
		`Loop lead {delegates: [worker], model: {name: m, apiKeySecretRef: `+ref+`}, mcpServers: [`+guarded+`]}`,
		`Rig review {loops: [lead, worker], primers: [lead], model: {name: m, apiKeySecretRef: `+ref+`}}`)
	author := admin.as("author")

	author.edit(`Loop lead {model: {baseURL: "http://elsewhere"}}`).denies("spec.model: SecretForbidden")
	author.edit(`Rig review {model: {baseURL: "http://elsewhere"}}`).denies("spec.model: SecretForbidden")
	author.edit(`Loop lead {mcpServers: [{name: s, url: "http://tools", tokenSecretRef: ` + ref + `, tools: [{name: "*"}]}]}`).denies("SecretForbidden")

	author.create(`Loop worker {model: {name: borrowed}}`).isClean()
	author.edit(`Rig review {limits: {quota: 4}}`).isClean()
	author.edit(`Loop lead {instructions: Lead., mcpServers: [{name: open, url: "http://open", tools: [{name: t}]}, ` + guarded + `]}`).isClean()
	author.edit(`Loop lead {model: null, mcpServers: null}`).isClean()
}

func TestWritingAnApprovalNeedsTheVerbApprove(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, session)
	editor := admin.as("editor")
	approver := admin.as("approver", rbacv1.PolicyRule{
		APIGroups: []string{"rigger.dev"}, Resources: []string{"sessions"}, ResourceNames: []string{"s"}, Verbs: []string{"approve"},
	})
	const lacksVerb = `spec.approvals: ApprovalForbidden`

	editor.edit(`Session s {approvals: [{id: a, decision: Approve}]}`).denies(lacksVerb)
	approver.create(`Session other {rig: review, input: go, approvals: [{id: a, decision: Approve}]}`).denies(lacksVerb)
	approver.edit(`Session s {approvals: [{id: a, decision: Deny, by: editor}]}`).denies("spec.approvals[0].by: ApprovalForbidden")
	approver.edit(`Session s {approvals: [{id: a, decision: Deny, by: approver}]}`).isClean()

	editor.edit(`Session s {approvals: [{id: a, decision: Approve, by: approver}]}`).denies(lacksVerb, "spec.approvals[0].by")
	editor.edit(`Session s {messages: [{id: m, text: a}]}`).isClean()
	admin.edit(`Session s {approvals: [{id: a, decision: Deny, by: approver}, {id: b, decision: Approve}]}`).isClean()
	editor.edit(`Session s {approvals: null}`).isClean()
}
