package transcripts

import (
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A reader that stalls keeps a page of its journal in memory, and the API server's
// flow control does not count logs.
const (
	maxReaders             = 512
	maxReadersPerNamespace = 128
)

// readers counts the logs that are open.
type readers struct {
	mu          sync.Mutex
	total       int
	byNamespace map[string]int
}

func (r *readers) admit(namespace string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.total >= maxReaders || r.byNamespace[namespace] >= maxReadersPerNamespace {
		return apierrors.NewTooManyRequests(fmt.Sprintf("a replica serves %d logs at once, and %d for one namespace; try again when one has ended",
			maxReaders, maxReadersPerNamespace), 1)
	}
	if r.byNamespace == nil {
		r.byNamespace = map[string]int{}
	}
	r.total++
	r.byNamespace[namespace]++
	return nil
}

func (r *readers) release(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total--
	if r.byNamespace[namespace]--; r.byNamespace[namespace] == 0 {
		delete(r.byNamespace, namespace)
	}
}
