package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

type sessionValidator struct {
	access   reviewer
	resolver *resolve.Resolver
}

func (v *sessionValidator) ValidateCreate(ctx context.Context, session *v1alpha1.Session) (admission.Warnings, error) {
	build, err := v.resolver.ForAdmission(ctx, session)
	if err != nil {
		return undecided(err)
	}
	forbidden, err := v.checkApprovals(ctx, nil, session)
	if err != nil {
		return undecided(err)
	}
	return verdict(ctx, slices.Concat(manifest.CheckNewSession(session, build, v.resolver.Ceilings()), forbidden))
}

func (v *sessionValidator) ValidateUpdate(ctx context.Context, old, session *v1alpha1.Session) (admission.Warnings, error) {
	primers, err := v.checkNewPrimers(ctx, old, session)
	if err != nil {
		return undecided(err)
	}
	forbidden, err := v.checkApprovals(ctx, old.Spec.Approvals, session)
	if err != nil {
		return undecided(err)
	}
	return verdict(ctx, slices.Concat(manifest.CheckSessionUpdate(old, session), primers, forbidden))
}

func (*sessionValidator) ValidateDelete(context.Context, *v1alpha1.Session) (admission.Warnings, error) {
	return nil, nil
}

// checkNewPrimers reads the Rig only if a message names a primer that none did before.
func (v *sessionValidator) checkNewPrimers(ctx context.Context, old, session *v1alpha1.Session) (manifest.Problems, error) {
	known := sets.New("", old.Spec.Primer)
	for _, message := range old.Spec.Messages {
		known.Insert(message.Primer)
	}
	messages, anyNew := slices.Clone(session.Spec.Messages), false
	for i := range messages {
		if known.Has(messages[i].Primer) {
			messages[i].Primer = ""
		} else {
			anyNew = true
		}
	}
	if !anyNew {
		return nil, nil
	}
	build, err := v.resolver.Resolve(ctx, resolve.RigOf(session), time.Now())
	if err != nil || build == nil {
		return nil, err
	}
	problems := manifest.CheckMessagePrimers(messages, build.Bundle)
	if pinned := old.Status.Revision; pinned != "" && pinned != build.Revision() {
		return problems.AsAdvice(), nil // The Session runs on primers that the Rig may have lost since.
	}
	return problems, nil
}

// checkApprovals demands the verb approve for each entry that is new or changed.
func (v *sessionValidator) checkApprovals(ctx context.Context, old []v1alpha1.Approval, session *v1alpha1.Session) (problems manifest.Problems, err error) {
	user, path := request(ctx).UserInfo.Username, specPath.Child("approvals")
	forbid := func(field fmt.Stringer, format string, args ...any) {
		problems = append(problems, manifest.Problem{Class: manifest.Invalid, Kind: kindApprovalForbidden, Field: field.String(), Message: fmt.Sprintf(format, args...)})
	}
	known, anyNew := sets.New(old...), false
	for i, approval := range session.Spec.Approvals {
		if known.Has(approval) {
			continue
		}
		anyNew = true
		if approval.By != "" && approval.By != user {
			forbid(path.Index(i).Child("by"), "%q is not the user who writes this; put %q, or leave it out", approval.By, user)
		}
	}
	if !anyNew {
		return nil, nil
	}
	allowed, err := v.access.allows(ctx, authorizationv1.ResourceAttributes{
		Verb: v1alpha1.VerbApprove, Group: v1alpha1.GroupVersion.Group, Version: v1alpha1.GroupVersion.Version, Resource: "sessions", Name: session.Name,
	})
	if !allowed {
		forbid(path, "user %q may not approve or deny in this Session; it takes the verb %q on sessions.rigger.dev", user, v1alpha1.VerbApprove)
	}
	return problems, err
}
