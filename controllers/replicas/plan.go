package replicas

import (
	"slices"

	"github.com/cespare/xxhash/v2"
	"k8s.io/apimachinery/pkg/types"
)

// Ceilings bound the running Sessions of the whole installation. Both are positive.
type Ceilings struct {
	Running      int `json:"running"`
	PerNamespace int `json:"perNamespace"`
}

// of returns a namespace's ceiling or, for "", the installation's.
func (c Ceilings) of(namespace string) int {
	if namespace == "" {
		return c.Running
	}
	return c.PerNamespace
}

// plan divides the work. Replicas that see the same Leases make the same plan.
type plan struct {
	// Members are the replicas that take work, in order of name.
	Members  []string `json:"members"`
	Ceilings Ceilings `json:"ceilings"`
}

// planFor takes the lowest of each ceiling, since flags differ during an update.
func planFor(replicas []replica) (p plan) {
	anyConnected := slices.ContainsFunc(replicas, func(r replica) bool { return !r.Leaving && r.Store.connected() })
	for _, r := range replicas {
		// One that has never reached the database could only park its Sessions.
		if r.Leaving || anyConnected && !r.Store.connected() {
			continue
		}
		if len(p.Members) == 0 {
			p.Ceilings = r.Ceilings
		}
		p.Ceilings = Ceilings{min(p.Ceilings.Running, r.Ceilings.Running), min(p.Ceilings.PerNamespace, r.Ceilings.PerNamespace)}
		p.Members = append(p.Members, r.name)
	}
	slices.Sort(p.Members)
	p.Members = p.Members[:min(len(p.Members), max(p.Ceilings.Running, 0))]
	return p
}

func (p plan) equal(other plan) bool {
	return p.Ceilings == other.Ceilings && slices.Equal(p.Members, other.Members)
}

// owner picks by rendezvous hashing, so a member that comes or goes moves only
// its own share. It passes over members that could never run the Session.
func (p plan) owner(namespace string, uid types.UID) (owner string) {
	var best uint64
	for i, member := range p.Members {
		if p.portionAt(i, namespace) == 0 {
			continue
		}
		if score := xxhash.Sum64String(member + "/" + string(uid)); score >= best {
			owner, best = member, score
		}
	}
	return owner
}

// portion returns a replica's part of a ceiling. The parts add up to the whole.
func (p plan) portion(name, namespace string) int {
	if i, isMember := slices.BinarySearch(p.Members, name); isMember {
		return p.portionAt(i, namespace)
	}
	return 0
}

// portionAt deals out the remainder from a different member for each namespace.
func (p plan) portionAt(i int, namespace string) int {
	ceiling, members := p.Ceilings.of(namespace), len(p.Members)
	first := int(xxhash.Sum64String(namespace) >> 33)
	if (first+i)%members < ceiling%members {
		return ceiling/members + 1
	}
	return ceiling / members
}
