package admission

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

// Setup serves the webhooks from the manager, whose cache needs resolve.IndexRigs.
func Setup(mgr ctrl.Manager, resolver *resolve.Resolver) error {
	access := reviewer{mgr.GetClient()}
	loops := &loopValidator{access: access, resolver: resolver, cache: mgr.GetCache(), live: mgr.GetAPIReader()}
	return errors.Join(
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.Loop{}).WithValidator(loops).Complete(),
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.Rig{}).WithValidator(&rigValidator{access: access, resolver: resolver}).Complete(),
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.Session{}).WithValidator(&sessionValidator{access: access, resolver: resolver}).Complete(),
	)
}
