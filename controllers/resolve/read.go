package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"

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

// snapshot is a Rig and its Loops, built. The zero value is a Rig that does not exist.
type snapshot struct {
	rig   *v1alpha1.Rig
	loops map[string]*v1alpha1.Loop
	build *manifest.Build
}

// read fetches the Rig and, at the same time, the Loops that it had before.
func (r *Resolver) read(ctx context.Context, key types.NamespacedName, previous snapshot) (snapshot, error) {
	var (
		now     = snapshot{rig: &v1alpha1.Rig{}}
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
	rigErr := r.reader.Get(ctx, key, now.rig)
	err := group.Wait()
	switch {
	case apierrors.IsNotFound(rigErr):
		return snapshot{}, nil
	case rigErr != nil:
		return snapshot{}, fmt.Errorf("read Rig %s: %w", key, rigErr)
	case !slices.Equal(guessed, now.rig.Spec.Loops):
		now.loops, err = r.readLoops(ctx, key.Namespace, now.rig.Spec.Loops, now.loops)
	}
	if err != nil {
		return snapshot{}, err
	}

	if previous.rig != nil && sameSpec(previous.rig, now.rig) && maps.EqualFunc(previous.loops, now.loops, sameSpec) {
		return previous, nil
	}
	env := r.env
	env.Namespace = key.Namespace
	now.build = manifest.NewBundle(now.rig, now.loops).Build(env)
	return now, nil
}

func sameSpec[T metav1.Object](a, b T) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration()
}

// readLoops returns those of the named Loops that exist. Of many, it fetches only
// those that differ from the known ones.
func (r *Resolver) readLoops(ctx context.Context, namespace string, names []string, known map[string]*v1alpha1.Loop) (map[string]*v1alpha1.Loop, error) {
	wanted := sets.New(names...)
	loops := make(map[string]*v1alpha1.Loop, len(wanted))
	if len(wanted) > maxGets && len(known) > 0 {
		stored := &metav1.PartialObjectMetadataList{}
		stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("LoopList"))
		if err := r.reader.List(ctx, stored, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("list the Loops of namespace %s: %w", namespace, err)
		}
		changed := sets.New[string]()
		for i := range stored.Items {
			switch item := &stored.Items[i]; {
			case !wanted.Has(item.Name):
			case known[item.Name] != nil && sameSpec[metav1.Object](known[item.Name], item):
				loops[item.Name] = known[item.Name]
			default:
				changed.Insert(item.Name)
			}
		}
		wanted = changed
	}

	fetch := r.getLoops
	if len(wanted) > maxGets {
		fetch = r.listLoops
	}
	fetched, err := fetch(ctx, namespace, wanted)
	if err != nil {
		return nil, fmt.Errorf("read the Loops of namespace %s: %w", namespace, err)
	}
	for _, loop := range fetched {
		if wanted.Has(loop.Name) && loop.UID != "" {
			// Only what tells one spec from another is worth its memory.
			loops[loop.Name] = &v1alpha1.Loop{ObjectMeta: metav1.ObjectMeta{UID: loop.UID, Generation: loop.Generation}, Spec: loop.Spec}
		}
	}
	return loops, nil
}

// getLoops leaves a zero Loop in the place of each that does not exist.
func (r *Resolver) getLoops(ctx context.Context, namespace string, names sets.Set[string]) ([]v1alpha1.Loop, error) {
	loops := make([]v1alpha1.Loop, len(names))
	var group errgroup.Group
	for i, name := range names.UnsortedList() {
		if manifest.ValidName(name) {
			group.Go(func() error {
				return client.IgnoreNotFound(r.reader.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, &loops[i]))
			})
		}
	}
	return loops, group.Wait()
}

func (r *Resolver) listLoops(ctx context.Context, namespace string, _ sets.Set[string]) ([]v1alpha1.Loop, error) {
	var list v1alpha1.LoopList
	err := r.reader.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, err
}
