package sessions

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
)

// key names a Session whose namespace is its first letter.
func key(name string) request {
	return request{NamespacedName: types.NamespacedName{Namespace: name[:1], Name: name}}
}

func TestAFreeSlotGoesToTheNamespaceThatHasFewest(t *testing.T) {
	var granted []string
	s := newSlots(Options{MaxRunning: 2, MaxRunningPerNamespace: 2, Share: everything{}}, func(key request) { granted = append(granted, key.Name) })
	names := []string{"a1", "a2", "a3", "a4", "b1", "b2", "c1", "c2"}
	for i, name := range names {
		assert.Equal(t, i < 2, s.acquire(key(name), 0) == nil, name)
	}

	s.release(key("c1")) // It leaves the queue, and frees nothing.
	assert.Empty(t, granted)
	s.release(key("a1"))
	s.release(key("a2"))
	assert.ElementsMatch(t, []string{"b1", "c2"}, granted)
	s.release(key("b1"))
	s.release(key("c2"))
	assert.Equal(t, []string{"a3", "b2"}, granted[2:])

	for _, name := range names {
		s.release(key(name))
	}
	assert.Empty(t, s.namespaces)
}

// inMemoryOf100 returns slots that only memory bounds, and the names of the waiters
// that they have granted.
func inMemoryOf100() (*slots, *[]string) {
	granted := new([]string)
	options := Options{MaxRunning: 999, MaxRunningPerNamespace: 999, MaxHistoryBytes: 100, Share: everything{}}
	return newSlots(options, func(key request) { *granted = append(*granted, key.Name) }), granted
}

func TestTheLatestSessionsStepAsideAndReturnInOrderOfArrival(t *testing.T) {
	s, granted := inMemoryOf100()
	for _, name := range []string{"a1", "a2", "a3"} {
		assert.Nil(t, s.acquire(key(name), 1))
	}
	assert.Nil(t, s.acquire(key("a1"), 500), "no Session is too large to run")
	assert.Equal(t, noMemory, s.acquire(key("a4"), 0))
	for _, name := range []string{"a2", "a3"} {
		assert.Equal(t, noMemory, s.acquire(key(name), 2))
		s.yield(key(name))
	}
	assert.Empty(t, *granted)

	assert.Nil(t, s.acquire(key("a1"), 10)) // It was compacted.
	assert.Equal(t, []string{"a2", "a3", "a4"}, *granted)

	for _, name := range append(*granted, "a1") {
		s.release(key(name))
	}
	assert.Empty(t, s.namespaces)
	assert.Zero(t, s.bytes)
}

func TestASessionDoesNotLoseItsTurnToALargerOneBehindIt(t *testing.T) {
	s, granted := inMemoryOf100()
	assert.Nil(t, s.acquire(key("a1"), 200))
	assert.Equal(t, noMemory, s.acquire(key("a2"), 1))
	assert.Equal(t, noMemory, s.acquire(key("a3"), 200))
	assert.Equal(t, noMemory, s.acquire(key("a4"), 1))

	s.release(key("a1"))
	assert.Equal(t, []string{"a2", "a3"}, *granted)
	assert.Nil(t, s.acquire(key("a2"), 1))
	assert.Nil(t, s.acquire(key("a3"), 200))
}

func TestANamespaceHasAnEvenPartOfTheMemoryWhateverAnotherHolds(t *testing.T) {
	s, _ := inMemoryOf100()
	assert.Nil(t, s.acquire(key("a1"), 500))
	assert.Nil(t, s.acquire(key("b1"), 25))
	assert.Nil(t, s.acquire(key("b2"), 25))
	assert.Equal(t, noMemory, s.acquire(key("b3"), 25))
}

func TestManyNamespacesDoNotAddUpToMoreMemory(t *testing.T) {
	s, _ := inMemoryOf100()
	for i := range 300 {
		s.acquire(request{NamespacedName: types.NamespacedName{Namespace: fmt.Sprint(i), Name: "s"}}, 10)
	}
	assert.EqualValues(t, 110, s.bytes)
}
