package replicas

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

var (
	database = storeRef{ID: "database", Shared: true}
	roomy    = Ceilings{Running: 12, PerNamespace: 12}
)

func uid(i int) types.UID { return types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", i)) }

func fleet(size int, ceilings Ceilings) (all []replica) {
	for i := range size {
		all = append(all, replica{fmt.Sprint("manager-", i), notice{Store: database, Ceilings: ceilings}})
	}
	return all
}

func TestSessionsAreSplitEvenly(t *testing.T) {
	p, counts := planFor(fleet(3, roomy)), map[string]int{}
	for i := range 30_000 {
		counts[p.owner("a", uid(i))]++
	}
	for _, member := range p.Members {
		assert.InEpsilon(t, 10_000, counts[member], 0.03)
	}
}

func TestANewMemberMovesOnlyItsOwnShare(t *testing.T) {
	before, after := planFor(fleet(3, roomy)), planFor(fleet(4, roomy))
	for i := range 1000 {
		assert.Contains(t, []string{before.owner("a", uid(i)), "manager-3"}, after.owner("a", uid(i)))
	}
}

// Replicas of two releases must agree during an update.
func TestOwnersNeverChangeBetweenReleases(t *testing.T) {
	p, owners := planFor(fleet(3, Ceilings{Running: 3, PerNamespace: 2})), ""
	for i := range 24 {
		owners += p.owner(fmt.Sprint("namespace-", i/4), uid(i))[len("manager-"):]
	}
	assert.Equal(t, "111100022002002012122002", owners)
}

func TestPortionsAddUpAndEveryOwnerHasOne(t *testing.T) {
	for size := 1; size <= 5; size++ {
		for _, ceilings := range []Ceilings{{1, 1}, {2, 1}, {2, 7}, {7, 2}, {512, 256}} {
			all := fleet(size, ceilings)
			p := planFor(all)
			for _, namespace := range []string{"", "a", "b", "c"} {
				sum := 0
				for _, r := range all {
					sum += p.portion(r.name, namespace)
				}
				require.Equal(t, ceilings.of(namespace), sum)
				for i := range 20 {
					owner := p.owner(namespace, uid(i))
					require.Positive(t, min(p.portion(owner, ""), p.portion(owner, namespace)))
				}
			}
		}
	}
}

func TestTheLowestCeilingsHold(t *testing.T) {
	all := fleet(2, roomy)
	all[0].Ceilings.Running, all[1].Ceilings.PerNamespace = 4, 3
	assert.Equal(t, Ceilings{Running: 4, PerNamespace: 3}, planFor(all).Ceilings)
}

func TestAReplicaWithNoDatabaseTakesWorkOnlyIfNoneHasOne(t *testing.T) {
	all := fleet(2, roomy)
	all[0].Store.ID = ""
	assert.Equal(t, []string{"manager-1"}, planFor(all).Members)
	all[1].Store.ID = ""
	assert.Equal(t, []string{"manager-0", "manager-1"}, planFor(all).Members)
}

func TestNothingIsTakenThatAPeerStillClaims(t *testing.T) {
	all := fleet(2, roomy)
	all[0].Plan = planFor(all[:1])
	v := newView(all[1], all[:1])
	for i := range 100 {
		assert.False(t, v.owns("a", uid(i)))
	}
	assert.Zero(t, v.portion(""))
	assert.False(t, v.settled())
}
