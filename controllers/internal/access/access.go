// Package access asks the API server what a user may do.
package access

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=localsubjectaccessreviews,verbs=create

// Allows reviews an action within a namespace, which takes no cluster-wide right.
func Allows(ctx context.Context, c client.Writer, user authenticationv1.UserInfo, action authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: action.Namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &action,
			User:               user.Username,
			UID:                user.UID,
			Groups:             user.Groups,
			Extra:              map[string]authorizationv1.ExtraValue{},
		},
	}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := c.Create(ctx, review); err != nil {
		return false, fmt.Errorf("review access to %s %q: %w", action.Resource, action.Name, err)
	}
	return review.Status.Allowed, nil
}
