package manifest

import (
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/rig"
)

// maxSessionBytes leaves room for 256 KiB each of annotations and status within
// the 1.5 MiB that etcd takes. A larger spec could keep its status from being written.
const maxSessionBytes = 768 << 10

// maxDeadlineSeconds is the longest time that a time.Duration holds.
const maxDeadlineSeconds = math.MaxInt64 / int64(time.Second)

var messagesPath = specPath.Child("messages")

// CheckSession returns all that is wrong in itself with a Session that has not started.
func CheckSession(spec v1alpha1.SessionSpec, ceilings Ceilings) (problems Problems) {
	if !ValidName(spec.Rig) {
		problems.add(Invalid, kindInvalidName, specPath.Child("rig"), "%q cannot be a Rig's name; name a Rig in this namespace", spec.Rig)
	}
	if blank(spec.Input) && !spec.Interactive {
		problems.add(Invalid, kindMissingInput, specPath.Child("input"), "there is no input; give one, or set interactive and send messages")
	}
	for _, problem := range graphProblems(graphOf(v1alpha1.RigSpec{Limits: spec.Limits})) {
		if problem.Kind != string(rig.DefinitionMissingPrimer) {
			problems = append(problems, problem)
		}
	}
	return slices.Concat(problems, ceilings.check(spec.Limits), checkControls(spec))
}

// CheckSessionUpdate returns what an edit does wrong. It passes over what was
// wrong before, which must not keep anyone from steering the Session.
func CheckSessionUpdate(before, after *v1alpha1.Session) (problems Problems) {
	old, spec := before.Spec, after.Spec
	fixed := func(name string, changed bool) {
		if changed {
			// Flux deletes and recreates an object whose refusal says "is immutable".
			problems.add(Invalid, kindFixedField, specPath.Child(name), "a Session keeps the %s that it was created with; create a new Session instead", name)
		}
	}
	fixed("rig", old.Rig != spec.Rig)
	fixed("input", old.Input != spec.Input)
	fixed("primer", old.Primer != spec.Primer)
	fixed("limits", old.Limits != spec.Limits)
	return slices.Concat(problems, checkControls(spec).Since(checkControls(old)), adviseOnTTL(after).Since(adviseOnTTL(before)), adviseOnMessages(before, after))
}

func checkControls(spec v1alpha1.SessionSpec) (problems Problems) {
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil && (*seconds <= 0 || *seconds > maxDeadlineSeconds) {
		problems.add(Invalid, kindInvalidTime, specPath.Child("activeDeadlineSeconds"),
			"%d is out of range; use 1 to %d, or remove the field for no deadline", *seconds, maxDeadlineSeconds)
	}
	if seconds := spec.TTLSecondsAfterFinished; seconds != nil && *seconds < 0 {
		problems.add(Invalid, kindInvalidTime, specPath.Child("ttlSecondsAfterFinished"),
			"%d is negative; use 0 or more, or remove the field to keep the Session", *seconds)
	}
	for i, id := range spec.CloseAgents {
		if blank(id) {
			problems.add(Invalid, kindInvalidAgentID, specPath.Child("closeAgents").Index(i), "the id is blank; use one from status.children")
		}
	}
	if size := len(encode(spec)); size > maxSessionBytes {
		problems.add(Invalid, kindTooLarge, specPath,
			"the spec is %d bytes; cut it to %d, for instance by removing the messages in status.acceptedMessages", size, maxSessionBytes)
	}
	return slices.Concat(problems, checkMessages(spec.Messages), checkApprovals(spec.Approvals))
}

func checkMessages(messages []v1alpha1.Message) (problems Problems) {
	seen := make(map[string]bool, len(messages))
	for i, message := range messages {
		path := messagesPath.Index(i)
		switch {
		case blank(message.ID):
			problems.add(Invalid, kindInvalidMessage, path.Child("id"), "the id is blank; give each message an id of its own")
		case seen[message.ID]:
			problems.add(Invalid, kindInvalidMessage, path.Child("id"), "id %q is used twice; give each message an id of its own", message.ID)
		}
		seen[message.ID] = true
		if blank(message.Text) {
			problems.add(Invalid, kindInvalidMessage, path.Child("text"), "the text is blank; write the message or remove it")
		}
	}
	return problems
}

func checkApprovals(approvals []v1alpha1.Approval) (problems Problems) {
	seen := make(map[string]bool, len(approvals))
	for i, approval := range approvals {
		path := specPath.Child("approvals").Index(i)
		switch {
		case blank(approval.ID):
			problems.add(Invalid, kindInvalidApproval, path.Child("id"), "the id is blank; use one from status.pendingApprovals")
		case seen[approval.ID]:
			problems.add(Invalid, kindInvalidApproval, path.Child("id"), "%q is decided twice; remove this entry, since the first decision holds", approval.ID)
		}
		seen[approval.ID] = true
		if approval.Decision == "" {
			problems.add(Invalid, kindInvalidApproval, path.Child("decision"), "there is no decision; write Approve or Deny")
		}
	}
	return problems
}

// CheckSessionAgainst returns what keeps a Session from starting on a Rig: the
// Rig's own blocking problems, and the ways in which the two do not fit. A nil
// build stands for a Rig that does not exist.
func CheckSessionAgainst(spec v1alpha1.SessionSpec, build *Build) (problems Problems) {
	rigPath := specPath.Child("rig")
	if build == nil {
		problems.add(Missing, kindRigNotFound, rigPath, "Rig %q does not exist; the Session stays Pending until it is created", spec.Rig)
		return problems
	}
	for _, problem := range build.Problems.Blocking() {
		class := Conflict
		if problem.Class == Missing {
			class = Missing
		}
		problems.add(class, problem.Kind, rigPath, "Rig %q is not ready: %s (%s)", spec.Rig, problem.Message, problem.place())
	}
	return slices.Concat(problems,
		checkPrimer(specPath.Child("primer"), spec.Primer, build.Bundle),
		CheckMessagePrimers(spec.Messages, build.Bundle),
		checkTightening(spec.Limits, build.Bundle))
}

// CheckMessagePrimers returns the messages that name no primer of the Rig.
func CheckMessagePrimers(messages []v1alpha1.Message, bundle Bundle) (problems Problems) {
	for i, message := range messages {
		problems = append(problems, checkPrimer(messagesPath.Index(i).Child("primer"), message.Primer, bundle)...)
	}
	return problems
}

func checkPrimer(path *field.Path, name string, bundle Bundle) (problems Problems) {
	if name != "" && !slices.Contains(bundle.Spec.Primers, name) {
		problems.add(Conflict, string(rig.DefinitionUnknownPrimer), path,
			"%q is not a primer of Rig %q; name one of its spec.primers, or remove the field", name, bundle.Rig)
	}
	return problems
}

func checkTightening(limits v1alpha1.Limits, bundle Bundle) (problems Problems) {
	check := func(name string, value, limit int64) {
		if limit > 0 && value > limit {
			problems.add(Conflict, kindAboveRig, limitsPath.Child(name),
				"%s %d is above the %d of Rig %q; a Session may only tighten a limit, so lower it or raise the Rig's", name, value, limit, bundle.Rig)
		}
	}
	allowed := EffectiveLimits(bundle.Spec)
	check("depth", int64(limits.Depth), int64(allowed.Depth))
	check("quota", int64(limits.Quota), int64(allowed.Quota))
	check("modelCalls", int64(limits.ModelCalls), int64(allowed.ModelCalls))
	check("tokens", limits.Tokens, allowed.Tokens)
	return problems
}
