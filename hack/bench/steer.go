package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// approve approves each call of a Session in turn, and returns the time from the
// approvals to the statuses that answered them.
func (l *lab) approve(ctx context.Context, input string) (total time.Duration, err error) {
	last, err := l.sessions.run(ctx, spec{"rig": "gated", "input": input})
	for err == nil && phaseOf(last.object) != "Succeeded" {
		pending, _, _ := unstructured.NestedSlice(last.object.Object, "status", "pendingApprovals")
		if len(pending) != 1 {
			return 0, fmt.Errorf("%s asks for %d approvals", last.object.GetName(), len(pending))
		}
		last, err = l.sessions.edit(ctx, last.object, spec{"approvals": []spec{{"id": pending[0].(spec)["id"], "decision": "Approve"}}})
		total += last.took
	}
	return total, err
}

// converse times a conversation in which each message waits for the last answer,
// and takes the place of the last message, as with kubectl rig send.
func (l *lab) converse(ctx context.Context, turns int) (time.Duration, error) {
	last, err := l.sessions.run(ctx, spec{"rig": "writer", "input": "100", "interactive": true})
	total := last.took
	for i := 1; i < turns && err == nil; i++ {
		last, err = l.sessions.edit(ctx, last.object, spec{"messages": []spec{{"id": strconv.Itoa(i), "text": "100"}}})
		total += last.took
	}
	return total, err
}
