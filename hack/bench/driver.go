package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// clients is how many creates are in flight in a burst.
const clients = 16

type spec = map[string]any

var fan4 = spec{"rig": "fan4", "input": "4"}

// driver times objects from their create to their last status on a watch. It
// serves Sessions and the floor alike.
type driver struct {
	kind     schema.GroupVersionKind
	resource dynamic.ResourceInterface
	names    atomic.Int64
	// writes counts the creates and updates that the watch has seen.
	writes atomic.Int64
	// tickets maps the name of each object that is awaited to its ticket.
	tickets sync.Map
}

type outcome struct {
	// began is when the write was sent, and took the time to the status that answered it.
	began  time.Time
	took   time.Duration
	object *unstructured.Unstructured
}

func newDriver(ctx context.Context, client dynamic.Interface, kind schema.GroupVersionKind) (*driver, error) {
	d := &driver{kind: kind, resource: client.Resource(kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")).Namespace(namespace)}
	return d, d.watch(ctx, func(_ watch.EventType, object *unstructured.Unstructured) {
		d.writes.Add(1)
		observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		current := observed == 0 || observed == object.GetGeneration() // The floor has none.
		if phase := phaseOf(object); current && phase != "" && phase != "Pending" && phase != "Running" {
			if awaited, ok := d.tickets.LoadAndDelete(object.GetName()); ok {
				t := awaited.(ticket)
				t.done <- outcome{t.began, time.Since(t.began), object}
			}
		}
	})
}

func phaseOf(object *unstructured.Unstructured) string {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	return phase
}

// watch hands on each create and update until ctx ends.
func (d *driver) watch(ctx context.Context, handle func(watch.EventType, *unstructured.Unstructured)) error {
	list, err := d.resource.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: d.resource.Watch})
	if err != nil {
		return err
	}
	go func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Deleted {
				handle(event.Type, object)
			}
		}
	}()
	return nil
}

// ticket is an object that has been written and is awaited.
type ticket struct {
	began time.Time
	done  chan outcome
}

func (d *driver) expect(name string) ticket {
	t := ticket{time.Now(), make(chan outcome, 1)}
	d.tickets.Store(name, t)
	return t
}

func (d *driver) create(ctx context.Context, fields spec) (ticket, error) {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	object.SetGroupVersionKind(d.kind)
	object.SetName(fmt.Sprint("run-", d.names.Add(1)))
	t := d.expect(object.GetName())
	_, err := d.resource.Create(ctx, object, metav1.CreateOptions{})
	return t, err
}

// wait fails unless the object has done its work, so no failure can look fast.
func (t ticket) wait(ctx context.Context) (outcome, error) {
	select {
	case o := <-t.done:
		if phase := phaseOf(o.object); phase == "Failed" || phase == "Cancelled" {
			return o, fmt.Errorf("%s is %s: %v", o.object.GetName(), phase, o.object.Object["status"])
		}
		return o, nil
	case <-ctx.Done():
		return outcome{}, ctx.Err()
	}
}

// run creates an object and waits for it.
func (d *driver) run(ctx context.Context, fields spec) (outcome, error) {
	t, err := d.create(ctx, fields)
	if err != nil {
		return outcome{}, err
	}
	return t.wait(ctx)
}

// one times a single object.
func (d *driver) one(ctx context.Context, fields spec) (time.Duration, error) {
	o, err := d.run(ctx, fields)
	return o.took, err
}

// edit merges fields into the spec of an object, and waits for it again.
func (d *driver) edit(ctx context.Context, object *unstructured.Unstructured, fields spec) (outcome, error) {
	patch, err := json.Marshal(spec{"spec": fields})
	if err != nil {
		return outcome{}, err
	}
	t := d.expect(object.GetName())
	if _, err := d.resource.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return outcome{}, err
	}
	return t.wait(ctx)
}

// burst creates n objects as fast as some clients can, and returns how many
// finished in each second.
func (d *driver) burst(ctx context.Context, n, clients int, fields spec) (perSecond float64, err error) {
	began, tickets := time.Now(), make([]ticket, n)
	err = inParallel(n, clients, func(i int) (err error) {
		tickets[i], err = d.create(ctx, fields)
		return err
	})
	for i := 0; i < n && err == nil; i++ {
		_, err = tickets[i].wait(ctx)
	}
	return float64(n) / time.Since(began).Seconds(), err
}
