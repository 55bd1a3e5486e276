package admission

import (
	"errors"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/resolve"
)

// Setup serves the webhooks from the manager, whose cache needs resolve.IndexRigs.
func Setup(mgr ctrl.Manager, resolver *resolve.Resolver) error {
	access := reviewer{mgr.GetClient()}
	return errors.Join(
		serve(mgr, &v1alpha1.Loop{}, &loopValidator{access: access, resolver: resolver, cache: mgr.GetCache(), live: mgr.GetAPIReader()}),
		serve(mgr, &v1alpha1.Rig{}, &rigValidator{access: access, resolver: resolver}),
		serve(mgr, &v1alpha1.Session{}, &sessionValidator{access: access, resolver: resolver}),
	)
}

func serve[T runtime.Object](mgr ctrl.Manager, kind T, validator admission.Validator[T]) error {
	// The validators answer and never log, so no request's fields are worth encoding.
	plain := func(base logr.Logger, _ *admission.Request) logr.Logger { return base }
	return ctrl.NewWebhookManagedBy(mgr, kind).WithValidator(validator).WithLogConstructor(plain).Complete()
}
