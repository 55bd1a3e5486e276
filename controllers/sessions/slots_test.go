package sessions

import (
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

func TestHistoriesThatOutgrowTheMemoryTakeTurns(t *testing.T) {
	var granted []string
	s := newSlots(Options{MaxRunning: 9, MaxRunningPerNamespace: 9, MaxHistoryBytes: 100, Share: everything{}}, func(key request) { granted = append(granted, key.Name) })
	assert.Nil(t, s.acquire(key("a1"), 0))
	assert.Nil(t, s.acquire(key("a2"), 0))
	assert.Nil(t, s.acquire(key("a1"), 500), "no Session is too large to run")
	assert.Equal(t, noMemory, s.acquire(key("a3"), 0))
	assert.Equal(t, noMemory, s.acquire(key("a2"), 200))
	s.yield(key("a2"))

	// Another namespace has half of the memory, whatever the first one holds.
	assert.Nil(t, s.acquire(key("b1"), 50))
	assert.Nil(t, s.acquire(key("b2"), 50))
	assert.Equal(t, noMemory, s.acquire(key("b3"), 50))
	assert.Empty(t, granted)

	s.release(key("a1"))
	assert.Contains(t, granted, "a2", "what was begun goes first")
	assert.NotContains(t, granted, "a3")
	assert.Nil(t, s.acquire(key("a2"), 10)) // It was compacted.
	assert.Contains(t, granted, "a3")

	for _, name := range []string{"a2", "a3", "b1", "b2", "b3"} {
		s.release(key(name))
	}
	assert.Empty(t, s.namespaces)
	assert.Zero(t, s.usage)
}
