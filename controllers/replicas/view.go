package replicas

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// view is what one replica knows of the installation. It is never changed.
//
// Replicas learn of a change at different times. So each takes only what its own
// plan gives it and no peer's published plan still gives that peer.
type view struct {
	self  string
	plan  plan
	peers []replica
	// claims holds the plans of the peers that follow another one.
	claims map[string]plan
}

func newView(self replica, peers []replica) *view {
	v := &view{self: self.name, plan: planFor(append(slices.Clip(peers), self)), peers: peers, claims: map[string]plan{}}
	for _, peer := range peers {
		if !peer.Plan.equal(v.plan) {
			v.claims[peer.name] = peer.Plan
		}
	}
	return v
}

func (v *view) owns(namespace string, uid types.UID) bool {
	for peer, claim := range v.claims {
		if claim.owner(namespace, uid) == peer {
			return false
		}
	}
	return v.plan.owner(namespace, uid) == v.self
}

func (v *view) ownsTheSameAs(other *view) bool {
	return v.plan.equal(other.plan) && maps.EqualFunc(v.claims, other.claims, plan.equal)
}

func (v *view) settled() bool {
	return len(v.claims) == 0 && !slices.ContainsFunc(v.peers, func(peer replica) bool { return !peer.Drained })
}

// portion leaves each peer room for all that it runs, or may start by its own plan.
func (v *view) portion(namespace string) int {
	left := v.plan.Ceilings.of(namespace)
	for _, peer := range v.peers {
		left -= max(peer.Plan.portion(peer.name, namespace), peer.Load.of(namespace))
	}
	return max(0, min(left, v.plan.portion(v.self, namespace)))
}

// loadOf returns what peers must know of this replica's running Sessions.
func (v *view) loadOf(running map[string]int) (l load) {
	for namespace, count := range running {
		l.Running += count
		if count > v.plan.portion(v.self, namespace) {
			if l.Beyond == nil {
				l.Beyond = map[string]int{}
			}
			l.Beyond[namespace] = count
		}
	}
	return l
}
