package tool_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A gated call waits, through restarts if need be, until someone decides on it.
func ExampleFunc() {
	ctx := context.Background()
	dir := check(os.MkdirTemp("", "ops"))
	store := check(sqlstore.Open(ctx, filepath.Join(dir, "journal.db")))
	defer func() { check(0, errors.Join(store.Close(), os.RemoveAll(dir))) }()

	type scaling struct {
		Name     string `json:"name" jsonschema:"The Deployment to scale."`
		Replicas int    `json:"replicas"`
	}
	scale := check(tool.Func(
		tool.Definition{Name: "scale", Description: "Scales a Deployment.", Policy: tool.Policy{Approval: tool.ApprovalAlways}},
		func(_ context.Context, _ tool.Call, in scaling) (string, error) {
			fmt.Println("scaling", in.Name, "to", in.Replicas)
			return "scaled", nil
		}))

	model := scripted.New(scripted.Steps(scripted.Does(scripted.Call("scale", scaling{"web", 3})), scripted.Says("web has 3 replicas")))
	operator := check(loop.Define(loop.WithName("operator"), loop.WithInference(model, inference.Model{Name: "large"}), loop.WithTools(scale)))
	ops := check(rig.Define(rig.WithLoops(operator), rig.WithPrimers("operator"), rig.WithSessionStore(store)))

	s := check(ops.Start(ctx, session.Config{Input: "The web tier is slow."}))
	defer s.Close(ctx)
	pending := check(s.Wait(ctx)).Approvals[0]
	fmt.Println("pending:", pending.Tool, pending.Arguments)

	check(0, s.Steer(ctx, control.Decision{ID: pending.ID, Approve: true, By: "on-call"}))
	fmt.Println(check(s.Wait(ctx)).Output)
	// Output:
	// pending: scale {"name":"web","replicas":3}
	// scaling web to 3
	// web has 3 replicas
}
