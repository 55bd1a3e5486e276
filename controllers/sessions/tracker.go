package sessions

import (
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// longestRetry bounds the wait for a fault to pass.
const longestRetry = 15 * time.Second

// tracker is what is remembered of an unfinished Session between reconciles. It
// saves work and writes: losing it, as a restart does, loses nothing.
type tracker struct {
	key request
	// poked asks for a load although the Session has not changed.
	poked atomic.Bool
	// witnessed reports that this replica saw the Session being created and has
	// owned it ever since, so that its cache cannot hold an old version of it.
	witnessed atomic.Bool

	// The rest belongs to whoever reconciles the Session.

	// run is nil unless the Session is loaded, or has closed unnoticed.
	run *run
	// lastRun spares a Session that is steered often a replay each time. Being
	// weak, it holds no memory past the next garbage collection.
	lastRun weak.Pointer[run]
	// version is the latest resourceVersion that was acted on or written.
	version string
	// report is the status that has yet to be written, if any.
	report *report
	// wakeAt is when to load the Session again, or zero.
	wakeAt  time.Time
	wroteAt time.Time
	// faults counts the retries since the Session last got on.
	faults int
}

// supersedes reports that the cached Session is older than our last write.
func (t *tracker) supersedes(s *v1alpha1.Session) bool {
	order, err := resourceversion.CompareResourceVersion(t.version, s.ResourceVersion)
	return err == nil && order > 0
}

func (t *tracker) due() bool { return !t.wakeAt.IsZero() && !time.Now().Before(t.wakeAt) }

// retryLater backs off from a fault whose end no watch would tell of.
func (t *tracker) retryLater() {
	t.wakeAt = time.Now().Add(min(250*time.Millisecond<<min(t.faults, 8), longestRetry))
	t.faults++
}

// trackers holds the tracker of each Session.
type trackers struct {
	mu  sync.Mutex
	all map[request]*tracker
	// blocked holds, by namespace, the Sessions that wait for a Rig or its Loops.
	blocked map[string]sets.Set[request]
}

func newTrackers() *trackers {
	return &trackers{all: map[request]*tracker{}, blocked: map[string]sets.Set[request]{}}
}

func (ts *trackers) get(key request) *tracker {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.all[key]
	if t == nil {
		// The first write waits its turn too, so a short wait is never written.
		t = &tracker{key: key, wroteAt: time.Now()}
		ts.all[key] = t
	}
	return t
}

// has reports that the Session was not seen to finish.
func (ts *trackers) has(key request) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.all[key] != nil
}

func (ts *trackers) forget(key request) {
	ts.unblock(key)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.all, key)
}

func (ts *trackers) witness(key request) { ts.get(key).witnessed.Store(true) }

// distrust notes that other replicas may have worked on any Session.
func (ts *trackers) distrust() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.all {
		t.witnessed.Store(false)
	}
}

func (ts *trackers) poke(key request) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.all[key]; t != nil {
		t.poked.Store(true)
	}
}

func (ts *trackers) block(key request) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.blocked[key.Namespace] == nil {
		ts.blocked[key.Namespace] = sets.New[request]()
	}
	ts.blocked[key.Namespace].Insert(key)
}

func (ts *trackers) unblock(key request) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.blocked[key.Namespace].Delete(key).Len() == 0 {
		delete(ts.blocked, key.Namespace)
	}
}

// pokeBlocked pokes and returns the blocked Sessions of a namespace.
func (ts *trackers) pokeBlocked(namespace string) []request {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	keys := ts.blocked[namespace].UnsortedList()
	for _, key := range keys {
		ts.all[key].poked.Store(true)
	}
	return keys
}
