package replicas

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// census finds the other replicas, and evicts those that have gone silent by
// deleting their Leases. So the members are simply the Leases that exist, on
// which all replicas agree. No time that another machine wrote is ever read.
type census struct {
	client  client.Client
	options Options
	log     logr.Logger

	takenAt time.Time
	others  map[string]sighting
}

// sighting is another replica, as watched from here.
type sighting struct {
	replica
	version string
	// silence is how long the Lease has been seen to stay at version.
	silence time.Duration
	// renewed reports that it has been seen to change, so its holder was alive.
	renewed bool
}

// take brings others up to date, and returns this replica's Lease, if any.
func (c *census) take(ctx context.Context) (own *coordinationv1.Lease, err error) {
	var list coordinationv1.LeaseList
	if err := c.client.List(ctx, &list, client.InNamespace(c.options.Namespace), client.HasLabels{leaseLabel}); err != nil {
		return nil, fmt.Errorf("list the Leases: %w", err)
	}
	answered := time.Now()
	// A long gap means that the API server was down or this process was frozen,
	// and is not held against the others.
	watched := min(answered.Sub(c.takenAt), 2*c.options.PollInterval)
	others := make(map[string]sighting, len(list.Items))
	for i := range list.Items {
		lease := &list.Items[i]
		if lease.Name == c.options.Name {
			own = lease
		} else if s := c.sight(lease, watched); !c.evict(ctx, lease, s.silence) {
			others[lease.Name] = s
		}
	}
	c.others, c.takenAt = others, answered
	return own, nil
}

func (c *census) sight(lease *coordinationv1.Lease, watched time.Duration) sighting {
	before, known := c.others[lease.Name]
	if known && before.version == lease.ResourceVersion {
		before.silence += watched
		return before
	}
	return sighting{replica: replica{lease.Name, noticeOn(lease)}, version: lease.ResourceVersion, renewed: known}
}

func (c *census) evict(ctx context.Context, lease *coordinationv1.Lease, silence time.Duration) bool {
	if silence <= time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second {
		return false
	}
	gone, err := deleteUnchanged(ctx, c.client, lease)
	if err != nil {
		c.log.Error(err, "Could not evict a silent replica", "evicted", lease.Name)
	} else if gone {
		c.log.Info("Evicted a silent replica", "evicted", lease.Name)
	}
	return gone
}

// peers returns the replicas with which one on this store divides the Sessions.
func (c *census) peers(store storeRef) (peers []replica) {
	for _, other := range c.others {
		if store.sharedWith(other.Store) {
			peers = append(peers, other.replica)
		}
	}
	return peers
}

// admits reports that no replica on another store could run the same Sessions.
// It fails if such a one is alive and is staying.
func (c *census) admits(store storeRef) (bool, error) {
	admitted := true
	for _, other := range c.others {
		// The lock on a SQLite file proves that its former holder has ended.
		if store == other.Store || store.sharedWith(other.Store) {
			continue
		}
		// Of two that have yet to start work, the first by name stays.
		if other.renewed && !other.Leaving && (other.Drained || other.name < c.options.Name) {
			return false, fmt.Errorf("%w: replica %q has %s, and this one %s; give every replica the same postgres:// address, or stop the others first",
				errOtherStore, other.name, other.Store, store)
		}
		admitted = false
	}
	return admitted, nil
}
