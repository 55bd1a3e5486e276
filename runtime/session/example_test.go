package session_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
	"github.com/rigger-dev/rigger/runtime/loop"
	"github.com/rigger-dev/rigger/runtime/rig"
	"github.com/rigger-dev/rigger/runtime/session"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A reader gets every record from the start, however late or slow it is.
func ExampleSession_Follow() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "desk"))
	store := must(sqlstore.Open(ctx, filepath.Join(dir, "journal.db")))
	defer func() { must(0, errors.Join(store.Close(), os.RemoveAll(dir))) }()

	model := scripted.New(scripted.ByModel(map[string]scripted.Script{
		"large": scripted.Steps(scripted.Does(scripted.Start("checker", "Check the facts.")), scripted.Says("Publish.")),
		"small": scripted.Says("No faults."),
	}))
	editor := must(loop.Define(loop.WithName("editor"), loop.WithInference(model, inference.Model{Name: "large"}), loop.WithDelegates("checker")))
	checker := must(loop.Define(loop.WithName("checker"), loop.WithInference(model, inference.Model{Name: "small"})))
	desk := must(rig.Define(rig.WithLoops(editor, checker), rig.WithPrimers("editor"), rig.WithSessionStore(store)))

	s := must(desk.Start(ctx, session.Config{Input: "Is this story ready?"}))
	defer s.Close(ctx)
	names := map[identity.AgentID]string{}
	for record, err := range s.Follow(ctx, 0) {
		switch e := must(record, err).Event.(type) {
		case event.LoopStarted:
			names[record.Agent] = e.Name
			fmt.Println(e.Name, "started")
		case event.ModelReplied:
			if e.Message.Text != "" {
				fmt.Printf("%s: %s\n", names[record.Agent], e.Message.Text)
			}
		case event.SessionEnded:
			fmt.Println(e.Reason)
		}
	}
	// Output:
	// editor started
	// checker started
	// checker: No faults.
	// editor: Publish.
	// Completed
}
