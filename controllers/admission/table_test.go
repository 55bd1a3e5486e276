package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	lead   = `Loop lead {delegates: [worker]}`
	worker = `Loop worker {}`
	review = `Rig review {loops: [lead, worker], primers: [lead], model: MODEL, limits: {quota: 8}}`
	// session stays suspended, so that nothing but admission is at work.
	session = `Session s {rig: review, input: go, suspend: true}`
)

func TestASoundRigIsAdmittedWithoutWarning(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	for _, object := range []string{lead, worker, review, session} {
		admin.create(object, client.DryRunAll).isClean()
		admin.create(object).isClean()
	}
	admin.edit(`Loop lead {instructions: Lead., model: {name: other}}`).isClean()
	admin.edit(`Session s {messages: [{id: m1, text: more, primer: lead}]}`).isClean()
	for _, object := range []string{session, review, lead, worker} {
		admin.delete(object).isClean()
	}
}

func TestWhatIsWrongInItselfIsAlwaysDenied(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	for object, want := range map[string]string{
		`Rig r`:                                  "spec.primers: DefinitionMissingPrimer",
		`Rig r {loops: [a, ""], primers: [a]}`:   "spec.loops[1]: DefinitionBlankLoop",
		`Rig r {loops: [a, a], primers: [a]}`:    "spec.loops[1]: DefinitionDuplicateLoop",
		`Rig r {loops: [a, ../b], primers: [a]}`: "spec.loops[1]: DefinitionInvalidName",
		`Rig r {loops: [a], primers: [a, a]}`:    "spec.primers[1]: DefinitionDuplicatePrimer",
		`Rig r {loops: [a], primers: [b]}`:       "spec.primers[0]: DefinitionUnknownPrimer",
		`Rig r {loops: [a, b], primers: [a, b]}`: "spec.activePrimer: DefinitionInvalidActivePrimer",

		`Rig r {loops: [a, b], primers: [a], activePrimer: b}`:                      "spec.activePrimer: DefinitionInvalidActivePrimer",
		`Rig r {loops: [a], primers: [a], limits: {depth: -1}}`:                     "spec.limits.depth: DefinitionInvalidDelegationLimits",
		`Rig r {loops: [a], primers: [a], limits: {depth: 17}}`:                     "spec.limits.depth: DefinitionLimitAboveCeiling",
		`Rig r {loops: [a], primers: [a], limits: {quota: 4097}}`:                   "spec.limits.quota: DefinitionLimitAboveCeiling",
		`Rig r {loops: [a], primers: [a], hustles: {limits: {blockingQueued: -1}}}`: "spec.hustles.limits.blockingQueued: DefinitionInvalidHustleLimits",

		`Loop l {modes: [{name: m}, {name: m}]}`:                        "spec.modes[1]: DefinitionInvalidMode",
		`Loop l {runtimes: [{delegate: a, name: r, model: {name: m}}]}`: "spec.runtimes[0]: DefinitionInvalidRuntime",
		`Loop l {model: {name: m, baseURL: "file:///key"}}`:             "spec.model.baseURL: DefinitionInvalidConnection",
		`Loop l {model: {name: m, timeout: soon}}`:                      `spec.model.timeout: DefinitionInvalidDuration: "soon" is not a length of time`,
		`Loop l {outputSchema: {type: thing}}`:                          "spec.outputSchema: DefinitionInvalidOutputSchema",

		`Session s`: "spec.rig: DefinitionInvalidName",
		`Session s {rig: r, input: x, limits: {quota: -1}}`:                            "spec.limits.quota: DefinitionInvalidDelegationLimits",
		`Session s {rig: r, input: x, messages: [{text: a}]}`:                          "spec.messages[0].id: SessionInvalidMessage",
		`Session s {rig: r, input: x, messages: [{id: m, text: a}, {id: m, text: b}]}`: "spec.messages[1].id: SessionInvalidMessage",
	} {
		admin.create(object, client.DryRunAll).denies(want)
		admin.create(object).denies(want)
	}
}

func TestADenialListsEveryProblem(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead)
	admin.create(`Rig r {loops: [lead, lead], primers: [lead], limits: {quota: -1}}`).denies(
		"4 problems", "DefinitionDuplicateLoop", "DefinitionMissingModel", "DefinitionInvalidDelegationLimits",
		`spec.loops[0]: DefinitionUnknownDelegate: Loop "lead" delegates to "worker", which the rig lacks; add it`)
}

func TestAConflictIsDeniedButOnlyWarnedOfInADryRun(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, `Loop stray {}`, `Rig broken {loops: [stray], primers: [stray], model: MODEL}`)
	admin.edit(`Loop stray {delegates: [ghost]}`).warns(`Rig "broken"`)

	for object, want := range map[string]string{
		`Rig r {loops: [lead], primers: [lead], model: MODEL}`:                         "spec.loops[0]: DefinitionUnknownDelegate",
		`Rig r {loops: [lead, worker], primers: [worker], model: MODEL}`:               "spec.loops[0]: DefinitionUnreachableLoop",
		`Rig r {loops: [worker], primers: [worker]}`:                                   "spec.loops[0]: DefinitionMissingModel",
		`Session s {rig: broken, input: x}`:                                            `spec.rig: DefinitionUnknownDelegate: Rig "broken" is not ready`,
		`Session s {rig: review, input: x, primer: worker}`:                            "spec.primer: DefinitionUnknownPrimer",
		`Session s {rig: review, input: x, limits: {quota: 9}}`:                        "spec.limits.quota: SessionLimitAboveRig",
		`Session s {rig: review, input: x, messages: [{id: m, text: a, primer: who}]}`: "spec.messages[0].primer: DefinitionUnknownPrimer",
	} {
		admin.create(object, client.DryRunAll).warns(want)
		admin.create(object).denies(want)
	}
}

func TestWhatCanStillComeRightIsOnlyWarnedOf(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, `Rig waiting {loops: [ghost], primers: [ghost]}`)

	for object, want := range map[string]string{
		`Rig a {loops: [ghost, worker], primers: [ghost], model: MODEL}`:                   "spec.loops[0]: DefinitionLoopNotFound",
		`Rig b {loops: [lead, worker], primers: [lead], model: MODEL, limits: {depth: 1}}`: "spec.loops[1]: DefinitionLoopTooDeep",
		`Session a {rig: ghost, input: x}`:                                                 "spec.rig: SessionRigNotFound",
		`Session b {rig: waiting, input: x}`:                                               "spec.rig: DefinitionLoopNotFound",
		`Session c {rig: review, input: x, rigRevision: next, limits: {quota: 9}}`:         "spec.rigRevision: SessionRevisionDiffers",
	} {
		admin.create(object, client.DryRunAll).warns(want)
		admin.create(object).warns(want)
	}
}

func TestALoopThatBreaksARigIsAdmittedWithAWarning(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review)

	const unreachable = `Rig "review": spec.loops[1]: DefinitionUnreachableLoop`
	admin.edit(`Loop lead {delegates: []}`, client.DryRunAll).warns(unreachable)
	admin.edit(`Loop lead {delegates: []}`).warns(unreachable)
	admin.edit(lead).isClean()

	const missing = `Rig "review": spec.loops[1]: DefinitionLoopNotFound`
	admin.delete(worker, client.DryRunAll).warns(missing)
	admin.delete(worker).warns(missing)

	admin.env.AwaitRig("review", anyRig)
	admin.create(`Loop worker {delegates: [ghost]}`).warns(`Rig "review": spec.loops[1]: DefinitionUnknownDelegate`)
}

func TestABrokenRigCanBeEditedWhereItsGraphIsNotConcerned(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, session)
	admin.edit(`Loop lead {delegates: [ghost]}`).warns("DefinitionUnknownDelegate")

	admin.label(review).isClean()
	admin.edit(`Rig review {limits: {quota: 4}}`).isClean()
	admin.edit(`Rig review {limits: {depth: 2}}`).isClean()
	admin.edit(`Session s {messages: [{id: m1, text: more}]}`).isClean()
	admin.edit(`Rig review {limits: {quota: -1}}`).denies("DefinitionInvalidDelegationLimits")
	admin.edit(`Rig review {loops: [worker, lead]}`).denies("DefinitionUnknownDelegate")
}

func TestEditsThatChangeNothingRelevantCostNoReadOrReview(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(`Loop lead {delegates: [worker], model: {name: m, apiKeySecretRef: {name: key, key: k}}}`, worker, review)
	before := operator.asked(admin.env.Namespace)
	require.Contains(t, before, "localsubjectaccessreviews")

	admin.edit(`Loop lead {instructions: Lead.}`).isClean()
	admin.edit(`Rig review {limits: {quota: 4}}`).isClean()
	assert.Equal(t, before, operator.asked(admin.env.Namespace))
}

func TestALargeRigIsCheckedWithOneRead(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	names := make([]string, 1000)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range names {
		names[i] = fmt.Sprint("loop-", i)
		loop := admin.object(fmt.Sprintf(`Loop %s {delegates: [loop-%d, loop-%d]}`, names[i], (2*i+1)%len(names), (2*i+2)%len(names)))
		group.Go(func() error { return admin.env.Client.Create(t.Context(), loop) })
	}
	require.NoError(t, group.Wait())

	admin.create(`Rig large {loops: [` + strings.Join(names, ",") + `], primers: [loop-0], model: MODEL, limits: {depth: 10}}`).isClean()
	assert.Equal(t, []string{"loops"}, operator.asked(admin.env.Namespace))
}
