package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// keepFinished looks after a Session whose result never changes again.
func (r *Reconciler) keepFinished(ctx context.Context, s *v1alpha1.Session) (ctrl.Result, error) {
	if fromBackup(s) { // Its transcript is still wanted.
		if _, err := r.findJournal(ctx, s); err != nil && !errors.Is(err, journal.ErrNotFound) {
			return ctrl.Result{}, fmt.Errorf("adopt the journal: %w", err)
		}
	}
	if s.Status.ObservedGeneration != s.Generation {
		s.Status.ObservedGeneration = s.Generation
		for i := range s.Status.Conditions {
			s.Status.Conditions[i].ObservedGeneration = s.Generation
		}
		_, err := r.writeStatus(ctx, s)
		return ctrl.Result{}, err
	}
	return r.expire(ctx, s)
}

// expire deletes a finished Session when its time to live is over.
func (r *Reconciler) expire(ctx context.Context, s *v1alpha1.Session) (ctrl.Result, error) {
	ttl := s.Spec.TTLSecondsAfterFinished
	if ttl == nil || *ttl < 0 || s.Status.CompletionTime == nil || s.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	if expiry := s.Status.CompletionTime.Add(time.Duration(*ttl) * time.Second); time.Now().Before(expiry) {
		return requeueAt(expiry, backgroundPriority), nil
	}
	// Someone may just have raised the time, or reused the name.
	err := r.client.Delete(ctx, s, client.Preconditions{UID: &s.UID, ResourceVersion: &s.ResourceVersion})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return ctrl.Result{}, fmt.Errorf("delete the expired Session: %w", err)
	}
	return ctrl.Result{}, nil
}
