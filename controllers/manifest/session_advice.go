package manifest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// gitOpsMarks are the labels and annotations by which Flux and Argo CD know their objects.
var gitOpsMarks = []string{
	"kustomize.toolkit.fluxcd.io/name",
	"helm.toolkit.fluxcd.io/name",
	"argocd.argoproj.io/tracking-id",
	"argocd.argoproj.io/instance",
}

func warning(kind string, path fmt.Stringer, format string, args ...any) Problems {
	return Problems{{Class: Advisory, Kind: kind, Field: path.String(), Message: fmt.Sprintf(format, args...)}}
}

// CheckNewSession returns every finding about a Session that is being created,
// apart from its author's rights. A nil build stands for a Rig that does not exist.
func CheckNewSession(session *v1alpha1.Session, build *Build, ceilings Ceilings) Problems {
	return slices.Concat(CheckSession(session.Spec, ceilings), CheckFit(session.Spec, build), adviseOnTTL(session))
}

// CheckFit returns those findings of CheckNewSession that depend on the Rig.
func CheckFit(spec v1alpha1.SessionSpec, build *Build) (against Problems) {
	if ValidName(spec.Rig) {
		against = CheckSessionAgainst(spec, build)
	}
	if spec.RigRevision != "" && build != nil && build.Definition != nil && build.Revision() != spec.RigRevision {
		// The Session will not run on this revision, so a conflict with it is no fault.
		against = append(against.AsAdvice(), warning(kindRevisionDiffers, specPath.Child("rigRevision"),
			"Rig %q is at revision %s; the Session stays Pending until it is at %q", spec.Rig, build.Revision(), spec.RigRevision)...)
	}
	return against
}

func adviseOnTTL(session *v1alpha1.Session) Problems {
	marked := func(key string) bool { return session.Labels[key] != "" || session.Annotations[key] != "" }
	if session.Spec.TTLSecondsAfterFinished == nil || !slices.ContainsFunc(gitOpsMarks, marked) {
		return nil
	}
	return warning(kindTTLUnderGitOps, specPath.Child("ttlSecondsAfterFinished"),
		"this Session is managed from Git, so once deleted it is recreated and runs again; remove the TTL")
}

// adviseOnMessages warns of edits that are admitted, for GitOps' sake, but do nothing.
func adviseOnMessages(old, session *v1alpha1.Session) (problems Problems) {
	known, accepted := sets.New(old.Spec.Messages...), sets.New(old.Status.AcceptedMessages...)
	for i, message := range session.Spec.Messages {
		switch path := specPath.Child("messages").Index(i); {
		case known.Has(message):
		case old.Status.Phase.Finished():
			problems = append(problems, warning(kindMessageIgnored, path, "the Session has finished and takes no message; create a new Session")...)
		case accepted.Has(message.ID):
			problems = append(problems, warning(kindMessageIgnored, path, "a message with id %q was delivered already; give this one a new id", message.ID)...)
		}
	}
	return problems
}
