package scripted

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// dialect is the body of a request to one provider's API.
type dialect interface {
	// request translates the body, refusing what the provider would.
	request() (inference.Request, error)
	// answer writes the reply as that API's events.
	answer(out *events, reply inference.Reply)
}

// ServeHTTP answers a POST to any path that ends in /chat/completions,
// /responses or /messages with a stream in that API's format.
//
// An *inference.Error from the script becomes 400 if it is Rejected or a
// ContextOverflow, and 503 if it is Transient, or 429 if it has a RetryAfter.
// Any other error becomes 400, as it would fail the turn in process.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := dialectOf(r.URL.Path)
	if body == nil || r.Method != http.MethodPost {
		writeError(w, http.StatusNotFound, "not_found_error", "no such API: "+r.Method+" "+r.URL.Path)
		return
	}
	if m.key != nil && keyOf(r.Header) != m.key() {
		writeError(w, http.StatusUnauthorized, "invalid_api_key", "incorrect API key")
		return
	}
	req, err := read(r.Body, body)
	if err != nil {
		writeFailure(w, err)
		return
	}
	reply, err := m.Complete(r.Context(), req)
	if err != nil {
		writeFailure(w, err)
		return
	}
	var out events
	body.answer(&out, reply)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Content-Length", strconv.Itoa(out.Len()))
	_, _ = out.WriteTo(w) // A client that has left needs no answer.
}

func dialectOf(path string) dialect {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return &chatRequest{}
	case strings.HasSuffix(path, "/responses"):
		return &responsesRequest{}
	case strings.HasSuffix(path, "/messages"):
		return &messagesRequest{}
	}
	return nil
}

func keyOf(h http.Header) string {
	return cmp.Or(strings.TrimPrefix(h.Get("Authorization"), "Bearer "), h.Get("X-Api-Key"), h.Get("Api-Key"))
}

// read consumes the whole body, since only then does the server notice a client
// that leaves, and end the script's context.
func read(r io.Reader, body dialect) (inference.Request, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return inference.Request{}, err
	}
	if err := json.Unmarshal(data, body); err != nil {
		return inference.Request{}, err
	}
	return body.request()
}

var errNotStreaming = errors.New(`the scripted model only streams; send "stream": true`)

func writeFailure(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*inference.Error](err)
	switch {
	case !ok || failure.Kind == inference.Rejected:
		writeError(w, http.StatusBadRequest, "invalid_request_error", err.Error())
	case failure.Kind == inference.ContextOverflow:
		writeError(w, http.StatusBadRequest, "context_length_exceeded", err.Error())
	case failure.RetryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatInt(failure.RetryAfter.Milliseconds(), 10))
		writeError(w, http.StatusTooManyRequests, "rate_limit_error", err.Error())
	default:
		writeError(w, http.StatusServiceUnavailable, "overloaded_error", err.Error())
	}
}

// writeError writes a body that both OpenAI's and Anthropic's clients can read.
func writeError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"code":%[1]q,"message":%s}}`, code, quote(message))
}

// events is a stream of server-sent events.
type events struct{ bytes.Buffer }

// data adds an event without a name.
func (e *events) data(format string, args ...any) {
	e.WriteString("data: ")
	fmt.Fprintf(e, format, args...)
	e.WriteString("\n\n")
}

// typed adds an event whose name is also the type of its object, which has the
// given further fields.
func (e *events) typed(name, fields string, args ...any) {
	fmt.Fprintf(e, "event: %s\ndata: {\"type\":%[1]q", name)
	if fields != "" {
		fmt.Fprintf(e, ","+fields, args...)
	}
	e.WriteString("}\n\n")
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return quoted
}

// text is content that may come as a string or as a list of text parts.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	*t = text(joined.String())
	return nil
}

// checkArguments refuses what strict providers refuse in a history.
func checkArguments(call inference.ToolCall) error {
	if !json.Valid([]byte(call.Arguments)) {
		return fmt.Errorf("the arguments of tool call %q are not JSON", call.ID)
	}
	return nil
}
