package riggertest

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// CheckConditions fails the test unless the conditions of a reconciled Loop, Rig
// or Session tell a GitOps tool one clear story about the given generation.
func CheckConditions(t testing.TB, generation int64, conditions []metav1.Condition) {
	t.Helper()
	if meta.FindStatusCondition(conditions, v1alpha1.ConditionReady) == nil {
		t.Errorf("there is no Ready condition in %+v", conditions)
	}
	verdicts := 0
	for _, condition := range conditions {
		if condition.ObservedGeneration != generation {
			t.Errorf("condition %s describes generation %d, not %d", condition.Type, condition.ObservedGeneration, generation)
		}
		if condition.Message == "" {
			t.Errorf("condition %s has no message", condition.Type)
		}
		if condition.Status == metav1.ConditionTrue && condition.Type != v1alpha1.ConditionFinished {
			verdicts++
		}
	}
	if verdicts != 1 {
		t.Errorf("exactly one of Ready, Reconciling and Stalled must be true in %+v", conditions)
	}
}
