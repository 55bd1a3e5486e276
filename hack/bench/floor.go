package main

import (
	"context"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

const floorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: floors.bench.example.com}
spec:
  group: bench.example.com
  scope: Namespaced
  names: {kind: Floor, plural: floors}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
          status: {type: object, properties: {phase: {type: string}}}
`

// startFloor runs the least that any operator could do, until ctx ends: for an
// empty kind with no webhook, 16 workers answer each create with one status write.
func (l *lab) startFloor(ctx context.Context) (*driver, error) {
	const workers = 16
	floor, err := newDriver(ctx, l.dynamic, schema.GroupVersionKind{Group: "bench.example.com", Version: "v1", Kind: "Floor"})
	if err != nil {
		return nil, err
	}
	created := make(chan *unstructured.Unstructured, 1<<14)
	for range workers {
		go func() {
			for {
				select {
				case <-ctx.Done():
					return
				case object := <-created:
					object.Object["status"] = map[string]any{"phase": "Succeeded"}
					if _, err := floor.resource.UpdateStatus(ctx, object, metav1.UpdateOptions{}); err != nil && ctx.Err() == nil {
						fmt.Fprintln(os.Stderr, "floor:", err)
					}
				}
			}
		}()
	}
	return floor, floor.watch(ctx, func(kind watch.EventType, object *unstructured.Unstructured) {
		if kind == watch.Added {
			created <- object
		}
	})
}
