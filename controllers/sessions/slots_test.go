package sessions

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
)

func TestAFreeSlotGoesToTheNamespaceThatHasFewest(t *testing.T) {
	var granted []string
	s := newSlots(Options{MaxRunning: 2, MaxRunningPerNamespace: 2, Share: everything{}}, func(key request) { granted = append(granted, key.Name) })
	key := func(name string) request {
		return request{NamespacedName: types.NamespacedName{Namespace: name[:1], Name: name}}
	}
	names := []string{"a1", "a2", "a3", "a4", "b1", "b2", "c1", "c2"}
	for i, name := range names {
		assert.Equal(t, i < 2, s.acquire(key(name)), name)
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
