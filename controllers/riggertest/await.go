package riggertest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// Run creates a Session of a Rig, and returns it once it has finished, in any way.
func (e *Env) Run(rig, input string) *v1alpha1.Session {
	e.t.Helper()
	session := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{GenerateName: rig + "-"}, Spec: v1alpha1.SessionSpec{Rig: rig, Input: input}}
	must(e.t, e.Client.Create(e.t.Context(), session), "create a Session")
	return e.Await(session.Name)
}

// Await returns a Session once its status describes its latest spec and has one
// of the phases. With none given, it waits for the Session to finish. It fails the
// test at once if the Session finishes in another phase.
func (e *Env) Await(name string, phases ...v1alpha1.Phase) *v1alpha1.Session {
	e.t.Helper()
	session := e.AwaitSession(name, func(s *v1alpha1.Session) bool {
		return s.Status.ObservedGeneration == s.Generation && (s.Status.Phase.Finished() || slices.Contains(phases, s.Status.Phase))
	})
	if len(phases) > 0 && !slices.Contains(phases, session.Status.Phase) {
		e.t.Fatalf("Session %q finished, and will never be %v:\n%s", name, phases, describe(session))
	}
	return session
}

// AwaitSession returns a Session once it satisfies done.
func (e *Env) AwaitSession(name string, done func(*v1alpha1.Session) bool) *v1alpha1.Session {
	e.t.Helper()
	return await(e, &v1alpha1.SessionList{}, name, done)
}

// AwaitRig returns a Rig once its status describes its latest spec and it satisfies done.
func (e *Env) AwaitRig(name string, done func(*v1alpha1.Rig) bool) *v1alpha1.Rig {
	e.t.Helper()
	return await(e, &v1alpha1.RigList{}, name, func(r *v1alpha1.Rig) bool { return r.Status.ObservedGeneration == r.Generation && done(r) })
}

// AwaitLoop returns a Loop once its status describes its latest spec.
func (e *Env) AwaitLoop(name string) *v1alpha1.Loop {
	e.t.Helper()
	return await(e, &v1alpha1.LoopList{}, name, func(l *v1alpha1.Loop) bool { return l.Status.ObservedGeneration == l.Generation })
}

func await[T any, P interface {
	*T
	client.Object
}](e *Env, list client.ObjectList, name string, done func(P) bool) P {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), patience)
	defer cancel()
	action := fmt.Sprintf("wait for %s %q", reflect.TypeFor[T]().Name(), name)

	for {
		object := P(new(T))
		err := e.Client.Get(ctx, client.ObjectKey{Name: name}, object)
		must(e.t, client.IgnoreNotFound(err), action)
		if err == nil && done(object) {
			return object
		}
		events, err := e.Cluster.Client.Watch(ctx, list, client.InNamespace(e.Namespace), client.MatchingFields{"metadata.name": name},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: cmp.Or(object.GetResourceVersion(), "0")}})
		must(e.t, err, action)
		for event := range events.ResultChan() {
			if changed, ok := event.Object.(P); ok && event.Type != watch.Deleted {
				if object = changed; done(object) {
					events.Stop()
					return object
				}
			}
		}
		if ctx.Err() != nil {
			e.t.Fatalf("%s: %v; it was last seen as:\n%s", action, ctx.Err(), describe(object))
		}
	}
}

func describe(object client.Object) []byte {
	object.SetManagedFields(nil)
	text, _ := yaml.Marshal(object) // It was decoded from JSON.
	return text
}
