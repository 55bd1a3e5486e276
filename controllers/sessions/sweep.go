package sessions

import (
	"context"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// sweeper deletes the journals of Sessions that were deleted while the operator
// was down. It does the work of a finalizer, and can hold up no deletion.
type sweeper struct {
	*Reconciler
	log logr.Logger
	// orphans holds when each journal was first found without its Session.
	orphans map[request]time.Time
}

// Start sweeps until ctx ends.
func (s *sweeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.log.Error(err, "Could not sweep the store")
		}
	}, s.options.SweepGrace/2)
	return nil
}

func (s *sweeper) sweep(ctx context.Context) error {
	orphans := map[request]time.Time{}
	for info, err := range s.store.List(ctx) {
		if err != nil {
			return err
		}
		namespace, name, isSession := strings.Cut(info.Name, "/")
		key := request{types.NamespacedName{Namespace: namespace, Name: name}, types.UID(info.ID)}
		// The cache spares most journals a read, but only the API server can condemn one.
		if !isSession || !s.owns(key) || !gone(ctx, s.client, key) || !gone(ctx, s.reader, key) {
			continue
		}
		since, known := s.orphans[key]
		if !known {
			since = time.Now()
		}
		if time.Since(since) < s.options.SweepGrace {
			orphans[key] = since
			continue
		}
		s.cancelRemoteTasks(ctx, key)
		if err := s.store.Delete(ctx, info.ID); err != nil {
			return err
		}
	}
	s.orphans = orphans
	return nil
}

// gone takes any doubt, such as a namespace that is not served, to mean no.
func gone(ctx context.Context, reader client.Reader, key request) bool {
	var s v1alpha1.Session
	err := reader.Get(ctx, key.NamespacedName, &s, client.UnsafeDisableDeepCopy)
	return apierrors.IsNotFound(err) || err == nil && s.UID != key.UID
}
