package replicas

import (
	"encoding/json"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
)

const (
	// leaseLabel marks the Leases of replicas.
	leaseLabel = "rigger.dev/replica"
	// noticeAnnotation holds a notice, as JSON.
	noticeAnnotation = "rigger.dev/notice"
)

// replica is a notice and whose it is.
type replica struct {
	name string
	notice
}

// notice is what a replica tells the others on its Lease. The releases on either
// side of an update read each other's, so fields may only be added.
type notice struct {
	Store storeRef `json:"store"`
	// Ceilings are those of the replica's own flags.
	Ceilings Ceilings `json:"ceilings"`
	Leaving  bool     `json:"leaving,omitempty"`
	// Plan is the one that the replica follows.
	Plan plan `json:"plan"`
	// Drained says that it has no call in flight for a Session that Plan gives to another.
	Drained bool `json:"drained"`
	Load    load `json:"load"`
}

// noticeOn takes a notice that cannot be read for that of another store's replica.
func noticeOn(lease *coordinationv1.Lease) (n notice) {
	if json.Unmarshal([]byte(lease.Annotations[noticeAnnotation]), &n) != nil {
		return notice{}
	}
	return n
}

// saysTheSameAs leaves out the load, which can wait for the next renewal: where
// it matters, it only falls.
func (n notice) saysTheSameAs(other notice) bool {
	return n.Leaving == other.Leaving && n.Drained == other.Drained && n.Plan.equal(other.Plan)
}

// load counts a replica's running Sessions.
type load struct {
	Running int `json:"running"`
	// Beyond has the count of each namespace where that is above the replica's portion.
	Beyond map[string]int `json:"beyond,omitempty"`
}

func (l load) of(namespace string) int {
	if namespace == "" {
		return l.Running
	}
	return l.Beyond[namespace]
}

// storeRef says which store a replica uses.
type storeRef struct {
	// ID is empty until the replica has first reached its database.
	ID     string `json:"id"`
	Shared bool   `json:"shared"`
}

func (s storeRef) connected() bool { return s.ID != "" }

// sharedWith reports that replicas on the two stores can divide the Sessions.
func (s storeRef) sharedWith(other storeRef) bool {
	return s.Shared && other.Shared && (s == other || !s.connected() || !other.connected())
}

func (s storeRef) String() string {
	if s.Shared {
		return fmt.Sprintf("PostgreSQL store %q", s.ID)
	}
	return fmt.Sprintf("SQLite store %q", s.ID)
}
