package main

import (
	"cmp"
	"context"
	"errors"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// model is the Chat Completions endpoint that the demo's agents call.
type model struct {
	name, url, key string
	// managerArgs let the manager reach it.
	managerArgs []string
	close       func()
}

// chooseModel returns the model that the environment names, or starts a scripted one.
func chooseModel() (model, error) {
	env := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	m := model{name: env("MODEL"), url: env("MODEL_URL"), key: env("MODEL_KEY"), close: func() {}}
	switch {
	case cmp.Or(m.name, m.url, m.key) == "":
		const key = "demo-key"
		server := httptest.NewServer(scripted.New(review(), scripted.WithKey(key)))
		return model{name: "scripted", url: server.URL + "/v1", key: key, close: server.Close}, nil
	case m.name == "" || cmp.Or(m.url, m.key) == "":
		return model{}, errors.New("set MODEL along with MODEL_URL, MODEL_KEY or both; or set none of them for a scripted model")
	case m.url != "":
		address, err := url.Parse(m.url)
		if err != nil || address.Hostname() == "" {
			return model{}, errors.New("MODEL_URL must be a URL such as https://api.openai.com/v1")
		}
		m.managerArgs = []string{"--allow-egress=" + address.Hostname()}
	}
	return m, nil
}

// review plays the agents of config/samples/review.yaml.
func review() scripted.Script {
	lead := scripted.Steps(
		scripted.Does(
			scripted.Start("worker", "Look at security.", scripted.Args{"name": "security"}),
			scripted.Start("worker", "Look at the tests.", scripted.Args{"name": "tests"}),
		),
		func(_ context.Context, req scripted.Request) (inference.Reply, error) {
			workers := req.AgentIDs()
			if len(workers) != 2 {
				return scripted.Fail(inference.Rejected, "the lead should have two workers by now")
			}
			return scripted.Do(scripted.Close(workers[1]))
		},
		scripted.Says("Reject. The query is open to SQL injection, and no test would catch it."),
	)
	worker := func(_ context.Context, req scripted.Request) (inference.Reply, error) {
		if strings.Contains(req.Input(), "security") {
			return scripted.Say("The name is pasted into the query, which allows SQL injection.")
		}
		return scripted.Say("No test passes a name with a quote in it.")
	}
	return scripted.BySystem(map[string]scripted.Script{"You lead": lead, "Review the change": worker})
}
