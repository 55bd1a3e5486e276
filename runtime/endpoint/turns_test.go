package endpoint_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

// canned answers in memory, so that a test can tell when every reader waits.
type canned struct{ contentType, body string }

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", c.contentType)
	_, _ = recorder.WriteString(c.body)
	return recorder.Result(), nil
}

func TestOnlyLargeMessagesWaitForTheirTurn(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		canned
		readAtOnce int
	}{
		"a large document":  {canned{"application/json", large}, 4},
		"a large event":     {canned{"text/event-stream", "data: " + large + "\n\n"}, 4},
		"many small events": {canned{"text/event-stream", strings.Repeat("data: x\n\n", 1<<17)}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := endpoint.Endpoint{URL: "http://localhost", Transport: c.canned}
				queue := bulk.NewQueue()
				var read atomic.Int32
				for range 6 {
					req, err := http.NewRequestWithContext(queue.Join(t.Context()), http.MethodPost, e.URL, http.NoBody)
					require.NoError(t, err)
					go func() {
						if resp, err := e.Client().Do(req); assert.NoError(t, err) {
							defer resp.Body.Close()
							_, _ = io.Copy(io.Discard, resp.Body)
							read.Add(1)
						}
					}()
				}
				synctest.Wait()
				assert.EqualValues(t, c.readAtOnce, read.Load())
			})
		})
	}
}
