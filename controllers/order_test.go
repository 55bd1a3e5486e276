package controllers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func orders(items []string) (all [][]string) {
	if len(items) == 0 {
		return [][]string{nil}
	}
	for i, last := range items {
		for _, order := range orders(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append(order, last))
		}
	}
	return all
}

func TestObjectsAppliedInAnyOrderConverge(t *testing.T) {
	t.Parallel()
	manifests := map[string]string{"lead": leadLoop, "worker": workerLoop, "rig": reviewRig, "session": document("Session", "s", `{rig: review, input: go}`)}
	for _, order := range orders([]string{"lead", "worker", "rig", "session"}) {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			t.Parallel()
			env := cluster.Env(t)
			env.Script(scripted.Says("Done."))
			for _, name := range order {
				env.Apply(manifests[name])
			}
			session := env.Await("s", v1alpha1.PhaseSucceeded)
			assert.Equal(t, awaitReason(t, env, "review", v1alpha1.ReasonValid).Status.Revision, session.Status.Revision)
			assert.Equal(t, 1, env.Model.Calls())
		})
	}
}
