package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// history is a request with four tools and the given number of steps, each with
// a 2 KB result.
func history(steps int) inference.Request {
	req := ask()
	req.System = strings.Repeat("Review the change with care. ", 20)
	for i := range 4 {
		req.Tools = append(req.Tools, inference.ToolSpec{
			Name: fmt.Sprint("tool", i), Description: strings.Repeat("Does a thing. ", 15),
			Schema: []byte(`{"type":"object","properties":{"agent_type":{"type":"string","enum":["worker"]},` +
				`"instructions":{"type":"string","description":"What the agent is to do."}},"required":["agent_type"]}`),
		})
	}
	for i := range steps {
		id := fmt.Sprint("call_", i)
		req.Messages = append(req.Messages,
			assistant("", call(id, "tool0", `{"agent_type":"worker","instructions":"Check the tests."}`)),
			result(id, strings.Repeat(`The "tests" in this file pass, as they should.`+"\n", 44)))
	}
	return req
}

// BenchmarkComplete times a client alone: the answer is canned, and no network
// is involved.
func BenchmarkComplete(b *testing.B) {
	for _, p := range providers {
		for _, steps := range []int{1, 100} {
			b.Run(fmt.Sprintf("%s/steps=%d", p.name, steps), func(b *testing.B) {
				client := p.at(b, endpoint.Endpoint{
					Token: endpoint.StaticToken(key), Transport: inMemory{streams(p.opening + p.closing)},
				})
				req := history(steps)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := client.Complete(b.Context(), req); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
