// Package wire is what the provider clients share: one streamed HTTP exchange,
// the meaning of its failures, and the mending of histories and replies.
//
// The providers' SDKs send each request and frame its events. Bodies are plain
// structs, which cost a fraction of the SDKs' own types to encode and decode,
// and which can take what compatible servers really send.
package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

// API is one streaming operation of one server.
type API struct {
	// Endpoint has the URL filled in.
	Endpoint endpoint.Endpoint
	// Base is the URL that Path is resolved against. Path keeps the URL's query.
	Base *url.URL
	Path string
	// Post sends a body through the provider's SDK. It returns the response, if
	// there was one, even with an error.
	Post func(ctx context.Context, body []byte) (*http.Response, error)
	// Events yields the data of each event of a response.
	Events func(*http.Response) iter.Seq2[[]byte, error]

	bulk bulk.Queue
}

// Locate returns the API at path, leaving Post and Events to the caller. The
// endpoint's URL may already end in path, as the URLs in providers' consoles do.
func Locate(e endpoint.Endpoint, defaultURL, path string) (API, error) {
	e.URL = cmp.Or(e.URL, defaultURL)
	if err := endpoint.ValidateURL(e.URL); err != nil {
		return API{}, fmt.Errorf("the model's URL: %w", err)
	}
	base, err := url.Parse(e.URL)
	if err != nil {
		return API{}, fmt.Errorf("the model's URL: %w", err)
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+path) + "/"
	if base.RawQuery != "" {
		path, base.RawQuery = path+"?"+base.RawQuery, ""
	}
	return API{Endpoint: e, Base: base, Path: path, bulk: bulk.NewQueue()}, nil
}

// Accumulator builds a reply from the events of one stream.
type Accumulator interface {
	// Add takes the data of one event, and reports whether it is the last.
	Add(data []byte) (last bool, err error)
	// Reply returns what was built, or ErrUnfinished.
	Reply() (inference.Reply, error)
	// Text is where the reply's text is gathered.
	Text() *Text
}

// ErrUnfinished means that a stream ended without saying why the model stopped.
var ErrUnfinished = errors.New("the stream ended before the reply was finished")

// Call posts body with the extra fields merged in, and reads the answer into acc.
func (a API) Call(ctx context.Context, body map[string]any, extra extrabody.Fields, acc Accumulator) (inference.Reply, error) {
	extra.MergeInto(body)
	encoded, err := text.JSON(body)
	if err != nil {
		return inference.Reply{}, Reject(fmt.Errorf("encode the request: %w", err))
	}
	redactor := a.Endpoint.Redactor(ctx)
	acc.Text().redactor = redactor
	reply, err := a.exchange(ctx, encoded, acc)
	if err != nil {
		return inference.Reply{}, a.explain(ctx, err)
	}
	acc.Text().show(redactor.Rest())
	msg := &reply.Message
	msg.Text, msg.Opaque = redactor.Hide(msg.Text), redactor.Hide(msg.Opaque)
	for i, call := range msg.ToolCalls {
		msg.ToolCalls[i].Arguments = redactor.Hide(call.Arguments)
	}
	return reply, nil
}

func (a API) exchange(ctx context.Context, body []byte, acc Accumulator) (inference.Reply, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	ctx = a.bulk.Join(ctx)
	turns := bulk.ReaderOf(ctx)
	res, err := a.Post(ctx, body)
	if res == nil {
		return inference.Reply{}, err
	}
	defer res.Body.Close()
	if res.StatusCode >= http.StatusMultipleChoices {
		return inference.Reply{}, faultOf(res)
	}
	if err != nil {
		return inference.Reply{}, err
	}
	if !isStream(res) {
		return readWhole(res.Body, acc)
	}
	for data, err := range a.Events(res) {
		if err != nil {
			return inference.Reply{}, fmt.Errorf("the stream broke: %w", err)
		}
		last, err := acc.Add(data)
		if err != nil {
			return inference.Reply{}, err
		}
		if last {
			drain(res.Body, abort)
			break
		}
		turns.Digested()
	}
	return acc.Reply()
}

// isStream tells events from a JSON document or a web page. Servers mislabel
// streams, so where the label says otherwise the first byte decides.
func isStream(res *http.Response) bool {
	if strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		return true
	}
	buffered := bufio.NewReader(res.Body)
	res.Body = struct {
		io.Reader
		io.Closer
	}{buffered, res.Body}
	head, _ := buffered.Peek(len("data:")) // A failed read fails again for the decoder.
	return len(head) == 0 || head[0] == ':' || string(head) == "data:" || string(head) == "event"
}

// readWhole takes an answer that was not streamed as a single event.
func readWhole(body io.Reader, acc Accumulator) (inference.Reply, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return inference.Reply{}, err
	}
	notAReply := Reject(errors.New("the answer is not a model's reply; check baseURL and provider"))
	if !json.Valid(data) {
		return inference.Reply{}, notAReply
	}
	if _, err := acc.Add(data); err != nil {
		return inference.Reply{}, err
	}
	reply, err := acc.Reply()
	if errors.Is(err, ErrUnfinished) {
		err = notAReply
	}
	return reply, err
}

// drain reads to the end of a finished stream, without which its connection
// would be closed. It gives up on a server that goes on or holds it open.
func drain(body io.Reader, abort func()) {
	timer := time.AfterFunc(250*time.Millisecond, abort)
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, body, 4096) // At worst the connection is not reused.
}

type event = struct {
	Type string
	Data []byte
}

// Decoder is either SDK's decoder of server-sent events.
type Decoder[E ~event] interface {
	Next() bool
	Event() E
	Err() error
}

// Events yields the data of each event that has any, then any error.
func Events[E ~event](decoder Decoder[E]) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for decoder.Next() {
			if data := bytes.TrimSpace(event(decoder.Event()).Data); len(data) > 0 && !yield(data, nil) {
				return
			}
		}
		if err := decoder.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// Decode reads the data of an event.
func Decode(data []byte, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("the stream has a malformed event: %w", err)
	}
	return nil
}
