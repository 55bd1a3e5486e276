package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

// maxGets is the most Loops that are fetched one by one. Parallel GETs answer
// sooner than a consistent LIST, which waits for the watch cache to catch up.
const maxGets = 16

type loopsByName = map[string]*v1alpha1.Loop

// snapshot is a Rig and its Loops, built. The zero value is a Rig that does not exist.
type snapshot struct {
	rig   *v1alpha1.Rig
	loops loopsByName
	build *manifest.Build
}

// read fetches the Rig and, at the same time, the Loops that it had before.
func (r *Resolver) read(ctx context.Context, key types.NamespacedName, previous snapshot) (snapshot, error) {
	var (
		now     snapshot
		guessed []string
		group   errgroup.Group
	)
	if previous.rig != nil {
		guessed = previous.rig.Spec.Loops
		group.Go(func() (err error) {
			now.loops, err = r.readLoops(ctx, key.Namespace, guessed, previous.loops)
			return err
		})
	}
	rig, rigErr := refresh(ctx, r.reader, "Rig", key, previous.rig)
	err := group.Wait()
	switch now.rig = rig; {
	case apierrors.IsNotFound(rigErr):
		return snapshot{}, nil
	case rigErr != nil:
		return snapshot{}, fmt.Errorf("read Rig %s: %w", key, rigErr)
	case !slices.Equal(guessed, rig.Spec.Loops):
		now.loops, err = r.readLoops(ctx, key.Namespace, rig.Spec.Loops, now.loops)
	}
	if err != nil {
		return snapshot{}, err
	}

	if now.rig == previous.rig && maps.Equal(now.loops, previous.loops) {
		return previous, nil
	}
	env := r.env
	env.Namespace = key.Namespace
	now.build = manifest.NewBundle(now.rig, now.loops).Build(env)
	return now, nil
}

// pointerTo is a pointer to an API type.
type pointerTo[T any] interface {
	*T
	client.Object
}

// refresh returns an object with its spec as stored. That is known itself if the
// metadata, which costs both sides less than the whole, shows no change.
func refresh[T any, P pointerTo[T]](ctx context.Context, reader client.Reader, kind string, key types.NamespacedName, known P) (P, error) {
	if known != nil {
		stored := &metav1.PartialObjectMetadata{}
		stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		if err := reader.Get(ctx, key, stored); err != nil || sameSpec(known, stored) {
			return known, err
		}
	}
	stored := P(new(T))
	return stored, reader.Get(ctx, key, stored)
}

func sameSpec(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration()
}

// readLoops returns those of the named Loops that exist. It fetches only those
// that differ from the known ones.
func (r *Resolver) readLoops(ctx context.Context, namespace string, names []string, known loopsByName) (loops loopsByName, err error) {
	if wanted := sets.New(names...); len(wanted) > maxGets {
		loops, err = r.listLoops(ctx, namespace, wanted, known)
	} else {
		loops, err = r.getLoops(ctx, namespace, wanted, known)
	}
	if err != nil {
		return nil, fmt.Errorf("read the Loops of namespace %s: %w", namespace, err)
	}
	for name, loop := range loops {
		if loop != known[name] {
			// Only what tells one spec from another is worth its memory.
			loops[name] = &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{UID: loop.UID, Generation: loop.Generation}, Spec: loop.Spec}
		}
	}
	return loops, nil
}

func (r *Resolver) getLoops(ctx context.Context, namespace string, names sets.Set[string], known loopsByName) (loopsByName, error) {
	var (
		loops = make(loopsByName, len(names))
		mu    sync.Mutex
		group errgroup.Group
	)
	for name := range names {
		if !manifest.ValidName(name) {
			continue
		}
		group.Go(func() error {
			loop, err := refresh(ctx, r.reader, "Loop", types.NamespacedName{Namespace: namespace, Name: name}, known[name])
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				loops[name] = loop
			}
			return client.IgnoreNotFound(err)
		})
	}
	return loops, group.Wait()
}

func (r *Resolver) listLoops(ctx context.Context, namespace string, names sets.Set[string], known loopsByName) (loopsByName, error) {
	loops, changed := make(loopsByName, len(names)), names
	if len(known) > 0 {
		stored := &metav1.PartialObjectMetadataList{}
		stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("LoopList"))
		if err := r.reader.List(ctx, stored, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		changed = sets.New[string]()
		for i := range stored.Items {
			switch item := &stored.Items[i]; {
			case !names.Has(item.Name):
			case known[item.Name] != nil && sameSpec(known[item.Name], item):
				loops[item.Name] = known[item.Name]
			default:
				changed.Insert(item.Name)
			}
		}
	}
	if len(changed) <= maxGets {
		fetched, err := r.getLoops(ctx, namespace, changed, nil)
		maps.Copy(loops, fetched)
		return loops, err
	}

	var stored v1alpha1.LoopList
	err := r.reader.List(ctx, &stored, client.InNamespace(namespace))
	for i := range stored.Items {
		if item := &stored.Items[i]; changed.Has(item.Name) {
			loops[item.Name] = item
		}
	}
	return loops, err
}
