package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
)

// benchPaths gives the median time of one Session by each way that users go, with
// a small input and a large one.
func benchPaths(ctx context.Context, s settings) error {
	return withLab(ctx, s, nil, func(l *lab) error {
		stop, err := l.addTools(ctx)
		defer stop()
		errs := []error{err}
		compare := func(name, small, large string, measure func(input string) (time.Duration, error)) {
			first, smallErr := medianOf(31, func() (time.Duration, error) { return measure(small) })
			second, largeErr := medianOf(11, func() (time.Duration, error) { return measure(large) })
			row(name, "%.1f ms, %.1f ms", millis(first), millis(second))
			errs = append(errs, smallErr, largeErr)
		}
		on := func(rig string) func(string) (time.Duration, error) {
			return func(input string) (time.Duration, error) {
				return l.sessions.one(ctx, spec{"rig": rig, "input": input})
			}
		}

		longInput := "4 " + strings.Repeat("word ", 20_000)
		for _, provider := range []v1alpha1.Provider{v1alpha1.ProviderOpenAI, v1alpha1.ProviderOpenAIResponses, v1alpha1.ProviderAnthropic} {
			name := strings.ToLower(string(provider))
			errs = append(errs, l.apply(ctx, l.rig(name, provider, "lead", "worker")))
			compare(string(provider)+": 1 B, 100 KB", "4", longInput, on(name))
		}
		compare("one MCP call: 100 B, 5 MB", "100", "5000000", on("tool"))
		compare("approval to finish: 100 B, 5 MB", "100", "5000000", func(input string) (time.Duration, error) { return l.approve(ctx, input) })
		compare("kubectl apply, wait: 1 B, 100 KB", "4", longInput, func(input string) (time.Duration, error) {
			return timed(func() error { return l.runByKubectl(ctx, input) })()
		})
		compare("kubectl rig run: 1 B, 100 KB", "4", longInput, func(input string) (time.Duration, error) {
			return timed(func() error {
				_, err := l.Run(ctx, devcluster.Path("bin", "kubectl-rig"), "run", "fan4", input)
				return err
			})()
		})
		return errors.Join(errs...)
	})
}

// approve times a Session from the write of its approval.
func (l *lab) approve(ctx context.Context, input string) (time.Duration, error) {
	t, err := l.sessions.create(ctx, spec{"rig": "gated", "input": input})
	if err != nil {
		return 0, err
	}
	waiting, err := t.wait(ctx)
	if err != nil {
		return 0, err
	}
	pending, _, _ := unstructured.NestedSlice(waiting.object.Object, "status", "pendingApprovals")
	if len(pending) != 1 {
		return 0, fmt.Errorf("%s asks for %d approvals", waiting.object.GetName(), len(pending))
	}
	patch := fmt.Appendf(nil, `{"spec": {"approvals": [{"id": %q, "decision": "Approve"}]}}`, pending[0].(map[string]any)["id"])

	t = l.sessions.expect(waiting.object.GetName())
	if _, err := l.sessions.resource.Patch(ctx, waiting.object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return 0, err
	}
	done, err := t.wait(ctx)
	return done.at.Sub(t.began), err
}

func (l *lab) runByKubectl(ctx context.Context, input string) error {
	name := fmt.Sprint("run-", l.sessions.names.Add(1))
	if err := l.apply(ctx, manifest("Session", name, fmt.Sprintf("rig: fan4, input: %q", input))); err != nil {
		return err
	}
	_, err := l.Kubectl(ctx, "wait", "session", name, "--for=jsonpath={.status.phase}=Succeeded")
	return err
}
