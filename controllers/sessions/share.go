package sessions

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

var errHandedOver = errors.New("the Session is no longer this replica's")

// Share is one replica's part of the work. Whoever changes it calls
// Reconciler.Rebalance afterwards.
type Share interface {
	// Owns reports whether a Session is this replica's to run and to report on.
	Owns(namespace string, uid types.UID) bool
	// Settled reports that no other replica can still have calls in flight for a
	// Session that this one owns.
	Settled() bool
	// Portion returns this replica's part of a namespace's ceiling or, for "", of
	// the installation's.
	Portion(ceiling int, namespace string) int
}

// everything is the Share of a sole replica.
type everything struct{}

func (everything) Owns(string, types.UID) bool       { return true }
func (everything) Settled() bool                     { return true }
func (everything) Portion(ceiling int, _ string) int { return ceiling }

// Rebalance takes up the Sessions that the Share has gained, and returns once
// those that it has lost have drained. Ending ctx aborts their calls.
func (r *Reconciler) Rebalance(ctx context.Context) error {
	r.trackers.distrust()
	r.slots.dispatch()
	err := r.wakeAll(ctx)
	r.host.close(ctx, func(key request) bool { return !r.owns(key) })
	return err
}

// Dispatch starts whichever queued Sessions the Share's portions have room for.
func (r *Reconciler) Dispatch() { r.slots.dispatch() }

// Running counts, by namespace, the Sessions that hold one of this replica's slots.
func (r *Reconciler) Running() map[string]int { return r.slots.counts() }

func (r *Reconciler) wakeAll(ctx context.Context) error {
	var list v1alpha1.SessionList
	if err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list Sessions: %w", err)
	}
	for i := range list.Items {
		r.enqueue(requestFor(&list.Items[i]), 0, backgroundPriority)
	}
	return nil
}

func (r *Reconciler) owns(key request) bool { return r.options.Share.Owns(key.Namespace, key.UID) }
