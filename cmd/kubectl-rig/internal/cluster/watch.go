package cluster

import (
	"context"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/tree"
)

const (
	// pollPause comes between the end of a watch and the next read. A user who may
	// not watch is served by those reads alone.
	pollPause = time.Second
	// watchSeconds bounds how long a connection that died in silence goes unnoticed.
	watchSeconds = 300
)

// Watch implements run.Session, and rides out any outage.
func (s *Session) Watch(ctx context.Context) iter.Seq2[tree.Snapshot, error] {
	return func(yield func(tree.Snapshot, error) bool) {
		details := detailer{session: s}
		for object, err := range s.versions(ctx) {
			if err != nil {
				yield(tree.Snapshot{}, err)
				return
			}
			s.seen.Store(object)
			if !yield(details.snapshot(ctx, object), nil) {
				return
			}
		}
	}
}

func (s *Session) versions(ctx context.Context) iter.Seq2[*v1alpha1.Session, error] {
	return func(yield func(*v1alpha1.Session, error) bool) {
		last := ""
		offer := func(object *v1alpha1.Session) bool {
			defer func() { last = object.ResourceVersion }()
			return object.ResourceVersion == last || yield(object, nil)
		}
		for object := s.seen.Load(); offer(object); {
			for event := range s.events(ctx, last) {
				changed, ok := event.Object.(*v1alpha1.Session)
				if ok && !offer(changed) {
					return
				}
				if event.Type == watch.Deleted {
					yield(nil, run.ErrDeleted)
					return
				}
			}
			err := sleep(ctx, pollPause)
			if err == nil {
				err = s.client.retry(ctx, forever, func() (err error) {
					object, err = s.read(ctx)
					return err
				})
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// events is one watch. It simply ends on any fault, which the next read will meet too.
func (s *Session) events(ctx context.Context, after string) iter.Seq[watch.Event] {
	return func(yield func(watch.Event) bool) {
		ctx, cancel := context.WithTimeout(ctx, watchSeconds*time.Second)
		defer cancel()
		events, err := s.client.rest.Get().Namespace(s.key.Namespace).Resource(Sessions).
			SpecificallyVersionedParams(&metav1.ListOptions{
				Watch: true, ResourceVersion: after, FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, s.key.Name).String(),
			}, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
		if err != nil {
			return
		}
		defer events.Stop()
		for event := range events.ResultChan() {
			if event.Type == watch.Error || !yield(event) {
				return
			}
		}
	}
}
