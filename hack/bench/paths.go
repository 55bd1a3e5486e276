package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

var longInput = "4 " + prose(100_000)

// benchPaths gives the median time of one Session by each way that users go, with
// a small input and a large one.
func benchPaths(ctx context.Context, s settings) error {
	return withLab(ctx, s, nil, func(l *lab) error {
		stopTools, toolsErr := l.addTools(ctx)
		defer stopTools()
		stopRemote, remoteErr := l.addRemote(ctx)
		defer stopRemote()
		lister := manifest("Loop", "lister", "instructions: "+roleLister+", outputSchema: "+findingsSchema)
		errs := []error{toolsErr, remoteErr, l.apply(ctx, lister, l.rig("lister", "", "lister"))}
		on := func(rig string) func(string) (time.Duration, error) {
			return func(input string) (time.Duration, error) {
				return l.sessions.one(ctx, spec{"rig": rig, "input": input})
			}
		}
		for _, provider := range []v1alpha1.Provider{v1alpha1.ProviderOpenAI, v1alpha1.ProviderOpenAIResponses, v1alpha1.ProviderAnthropic} {
			name := strings.ToLower(string(provider))
			errs = append(errs, l.apply(ctx, l.rig(name, provider, "lead", "worker")), compare(string(provider)+": 1 B, 100 KB", "4", longInput, on(name)))
		}
		return errors.Join(append(errs,
			compare("an answer: 100 B, 2 MB", "100", "2000000", on("writer")),
			compare("under a schema: 100 B, 1 MB", "1", "10000", on("lister")),
			compare("an A2A answer: 100 B, 2 MB", "100", "2000000", on("asker")),
			compare("one MCP call: 100 B, 5 MB", "100", "5000000", on("tool")),
			compare("ten MCP calls: 1 and 128 tools", "tool", "catalog", func(rig string) (time.Duration, error) { return on(rig)("100 10") }),
			compare("approval to finish: 100 B, 5 MB", "100", "5000000", func(input string) (time.Duration, error) { return l.approve(ctx, input) }),
			compare("kubectl apply, wait: 1 B, 100 KB", "4", longInput, func(input string) (time.Duration, error) {
				return timed(func() error { return l.runByKubectl(ctx, input) })
			}),
		)...)
	})
}

func (l *lab) runByKubectl(ctx context.Context, input string) error {
	name := fmt.Sprint("run-", l.sessions.names.Add(1))
	if err := l.apply(ctx, manifest("Session", name, fmt.Sprintf("rig: fan4, input: %q", input))); err != nil {
		return err
	}
	_, err := l.Kubectl(ctx, "wait", "session", name, "--for=jsonpath={.status.phase}=Succeeded")
	return err
}
