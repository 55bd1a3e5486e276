package admission

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/controllers/internal/access"
)

// The kinds of problem that depend on who writes.
const (
	kindSecretForbidden   = "SecretForbidden"
	kindApprovalForbidden = "ApprovalForbidden"
)

// reviewer asks the API server what the author of a write may do.
type reviewer struct{ client client.Client }

// allows reviews an action in the namespace of the write.
func (r reviewer) allows(ctx context.Context, action authorizationv1.ResourceAttributes) (bool, error) {
	req := request(ctx)
	action.Namespace = req.Namespace
	return access.Allows(ctx, r.client, req.UserInfo, action)
}
