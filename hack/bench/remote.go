package main

import (
	"context"
	"iter"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// addRemote serves an A2A agent, and applies the Rig "asker", which delegates to it.
func (l *lab) addRemote(ctx context.Context) (stop func(), err error) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	mux.Handle("/", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(answerRemotely))))
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(server.URL, a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
	}))
	return server.Close, l.apply(ctx,
		manifest("Loop", "remote", "remote: {url: "+strconv.Quote(server.URL)+"}"),
		manifest("Loop", "asker", "instructions: "+roleAsker+", delegates: [remote]"),
		l.rig("asker", "", "asker", "remote"))
}

// answerRemotely completes a task with as many bytes as its message asks for.
func answerRemotely(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		size, err := strconv.Atoi(task.Message.Parts[0].Text())
		_ = yield(a2a.NewSubmittedTask(task, task.Message), err) &&
			yield(a2a.NewArtifactEvent(task, a2a.NewTextPart(prose(size))), nil) &&
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
	}
}
