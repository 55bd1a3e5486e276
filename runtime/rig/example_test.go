package rig_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rigger-dev/rigger/runtime/control"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
	"github.com/rigger-dev/rigger/runtime/tool"
)

var (
	small = inference.Model{Name: "small"}
	large = inference.Model{Name: "large"}

	// A program would use openai.NewChat or anthropic.New here.
	client = scripted.New(scripted.ByModel(map[string]scripted.Script{
		"small": scripted.Says("no faults"),
		"large": scripted.Steps(
			scripted.Does(scripted.Start("checker", "Check the facts."), scripted.Start("checker", "Check the spelling.")),
			func(_ context.Context, req scripted.Request) (inference.Reply, error) {
				return scripted.Say("Publish: " + strings.Join(req.Responses(), ", "))
			},
		),
	}))
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// newsDesk defines an editor who may start checkers, on a store in a new folder.
func newsDesk() (desk *rig.Definition, cleanUp func()) {
	dir := check(os.MkdirTemp("", "desk"))
	store := check(sqlstore.Open(context.Background(), filepath.Join(dir, "journal.db")))

	checker := check(loop.Define(loop.WithName("checker"), loop.WithInference(client, small)))
	editor := check(loop.Define(
		loop.WithName("editor"),
		loop.WithInference(client, large),
		loop.WithDelegates("checker"),
		loop.WithDelegation(loop.Delegation{Style: loop.DelegationManaged}),
	))
	desk = check(rig.Define(
		rig.WithLoops(editor, checker),
		rig.WithPrimers(editor.Name()),
		rig.WithSessionStore(store),
		rig.WithDelegationLimits(rig.DelegationLimits{Depth: 2, Quota: 8}),
	))
	return desk, func() { check(0, errors.Join(store.Close(), os.RemoveAll(dir))) }
}

func Example() {
	desk, cleanUp := newsDesk()
	defer cleanUp()

	result := check(desk.Run(context.Background(), "Is this story ready?"))
	fmt.Println(result.Output)
	fmt.Printf("quota: %d of %d\n", result.QuotaUsed, result.Limits.Quota)
	// Output:
	// Publish: no faults, no faults
	// quota: 2 of 8
}

// A controller has one agent's authority and no more.
func Example_refusal() {
	ctx := context.Background()
	desk, cleanUp := newsDesk()
	defer cleanUp()

	s := check(desk.Start(ctx, session.Config{Input: "Is this story ready?", Controls: []control.Control{control.Interactive(true)}}))
	defer s.Close(ctx)
	editor := check(s.Wait(ctx)).Agents[0]

	_, err := check(s.Controller(editor.ID)).Execute(ctx, tool.DelegateRequest{
		Operation: tool.DelegateStart, Agent: "publisher", Message: "Print it.",
	})
	var refusal *tool.DelegateError
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Kind)
	}
	// Output: DelegateUnauthorizedAgent
}

// A conversation goes on where it was, in this process or another, and so does its quota.
func ExampleDefinition_Restore() {
	ctx := context.Background()
	desk, cleanUp := newsDesk()
	defer cleanUp()

	first := check(desk.Start(ctx, session.Config{ID: "story-1", Input: "Is this story ready?", Controls: []control.Control{control.Interactive(true)}}))
	fmt.Println(check(first.Wait(ctx)).Phase)
	first.Close(ctx)

	second := check(desk.Restore(ctx, session.Config{ID: "story-1"}))
	defer second.Close(ctx)
	check(0, second.Steer(ctx, control.Message{ID: "m1", Text: "And the headline?"}, control.Interactive(false)))
	result := check(second.Wait(ctx))
	fmt.Println(result.Phase, result.QuotaUsed)
	// Output:
	// Idle
	// Succeeded 4
}

// Define reports every problem at once.
func ExampleDefine() {
	editor := check(loop.Define(loop.WithName("editor"), loop.WithInference(client, large), loop.WithDelegates("checker")))
	intern := check(loop.Define(loop.WithName("intern"), loop.WithInference(client, small)))

	_, err := rig.Define(rig.WithLoops(editor, intern), rig.WithPrimers("editor"))
	var problems rig.DefinitionErrors
	if errors.As(err, &problems) {
		for _, problem := range problems {
			fmt.Println(problem.Kind, problem.Name)
		}
	}
	// Output:
	// DefinitionUnknownDelegate checker
	// DefinitionUnreachableLoop intern
}
