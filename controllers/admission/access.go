package admission

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The kinds of problem that depend on who writes.
const (
	kindSecretForbidden   = "SecretForbidden"
	kindApprovalForbidden = "ApprovalForbidden"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=localsubjectaccessreviews,verbs=create

// reviewer asks the API server what the author of a write may do.
type reviewer struct{ client client.Client }

// allows reviews an action in the namespace of the write.
func (r reviewer) allows(ctx context.Context, action authorizationv1.ResourceAttributes) (bool, error) {
	req := request(ctx)
	action.Namespace = req.Namespace
	review := &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &action,
			User:               req.UserInfo.Username,
			UID:                req.UserInfo.UID,
			Groups:             req.UserInfo.Groups,
			Extra:              map[string]authorizationv1.ExtraValue{},
		},
	}
	for key, values := range req.UserInfo.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := r.client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("review access to %s %q: %w", action.Resource, action.Name, err)
	}
	return review.Status.Allowed, nil
}
