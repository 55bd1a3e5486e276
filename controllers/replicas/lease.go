package replicas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:roleName=own-namespace-role,namespace=system,groups=coordination.k8s.io,resources=leases,verbs=list;create;update;delete

var (
	errEvicted   = errors.New("its Lease was deleted")
	errNameTaken = errors.New("another process has taken this replica's name; give each its own POD_NAME")
)

// ownLease is a replica's hold on its Lease.
type ownLease struct {
	client  client.Client
	options Options
	// holder tells this process from an earlier one of the same name.
	holder string
	// latest is the Lease as it was last read or written, or nil.
	latest *coordinationv1.Lease
	// held reports that a write has succeeded. The last such was sent at renewedAt,
	// and carried published.
	held      bool
	renewedAt time.Time
	published notice
}

// found takes the Lease that a list showed under the replica's name, or nil.
func (l *ownLease) found(lease *coordinationv1.Lease) error {
	switch {
	case l.held && (lease == nil || lease.UID != l.latest.UID):
		return errEvicted
	case l.held && ptr.Deref(lease.Spec.HolderIdentity, "") != l.holder:
		return errNameTaken
	}
	l.latest = lease
	return nil
}

func (l *ownLease) due(n notice) bool {
	return !l.held || !n.saysTheSameAs(l.published) || time.Since(l.renewedAt) >= l.options.LeaseDuration/renewalsPerLease
}

// write creates or renews the Lease. It takes over one that is left from a former
// process of the same name: a Pod's container is restarted only once it has ended.
// A renewal names the UID and the version, so it fails after an eviction.
func (l *ownLease) write(ctx context.Context, n notice) error {
	encoded, err := json.Marshal(n)
	if err != nil {
		return err
	}
	now, lease := time.Now(), l.latest.DeepCopy()
	if lease == nil {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Namespace: l.options.Namespace, Name: l.options.Name, Labels: map[string]string{leaseLabel: "true"},
		}}
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noticeAnnotation, string(encoded))
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       &l.holder,
		LeaseDurationSeconds: new(int32(math.Ceil(l.options.LeaseDuration.Seconds()))),
		RenewTime:            new(metav1.NewMicroTime(now)),
	}
	if l.latest == nil {
		err = l.client.Create(ctx, lease)
	} else {
		err = l.client.Update(ctx, lease)
	}
	if err != nil {
		return fmt.Errorf("write the Lease: %w", err)
	}
	l.latest, l.held, l.renewedAt, l.published = lease, true, now, n
	return nil
}

func (l *ownLease) release(ctx context.Context) error {
	if !l.held {
		return nil
	}
	_, err := deleteUnchanged(ctx, l.client, l.latest)
	return err
}

// deleteUnchanged deletes a Lease unless it has been written since it was read.
func deleteUnchanged(ctx context.Context, c client.Client, lease *coordinationv1.Lease) (gone bool, err error) {
	err = client.IgnoreNotFound(c.Delete(ctx, lease, client.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion}))
	if err != nil && !apierrors.IsConflict(err) {
		return false, fmt.Errorf("delete Lease %q: %w", lease.Name, err)
	}
	return err == nil, nil
}
