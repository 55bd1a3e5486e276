package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rigger-dev/rigger/runtime/inference"
)

// maxRetryAfter keeps an absurd wait within what a Duration holds.
const maxRetryAfter = 24 * time.Hour

var (
	overflow = regexp.MustCompile(`(?i)context[ _](length|window|size|limit)|(prompt|input) is too long|` +
		`maximum model length|exceeds the maximum number of tokens`)
	hopeless = regexp.MustCompile(`(?i)invalid|bad_?request|authentication|permission|billing|not_found|policy|filter`)
)

// fault is an error in a server's own words.
type fault struct {
	// status is zero for an error inside a stream that names none.
	status     int
	code       string
	message    string
	retryAfter time.Duration
}

// Fault reads an event that reports an error.
func Fault(data []byte) error { return parseFault(data) }

func faultOf(res *http.Response) *fault {
	body, _ := io.ReadAll(res.Body) // The endpoint has bounded it, and the status alone will do.
	f := parseFault(body)
	f.status, f.retryAfter = res.StatusCode, cmp.Or(retryAfter(res.Header), f.retryAfter)
	return f
}

// faultBody covers OpenAI's and Anthropic's {"error": {...}}, Ollama's
// {"error": "..."}, and vLLM's fields at the top level.
type faultBody struct {
	Error, Code           json.RawMessage
	Message, Type, Detail string
	// Details is where Gemini says how long to wait.
	Details [8]struct{ RetryDelay string }
}

func parseFault(data []byte) *fault {
	data = bytes.TrimSpace(data)
	if list := [1]json.RawMessage{}; json.Unmarshal(data, &list) == nil {
		data = list[0] // Gemini wraps its error in a list.
	}
	// A field of an unexpected type is skipped, and the others are still read.
	var body faultBody
	_ = json.Unmarshal(data, &body)
	if inner := body.Error; json.Unmarshal(inner, &body.Message) != nil {
		_ = json.Unmarshal(inner, &body)
	}
	f := &fault{code: body.Type + " " + string(body.Code), message: cmp.Or(body.Message, body.Detail)}
	if f.message == "" && !bytes.HasPrefix(data, []byte("<")) {
		f.message = string(data)
	}
	if status, err := strconv.Atoi(strings.Trim(string(body.Code), `"`)); err == nil && http.StatusText(status) != "" {
		f.status = status
	}
	for _, detail := range body.Details {
		f.retryAfter = cmp.Or(f.retryAfter, wait(strings.TrimSuffix(detail.RetryDelay, "s"), time.Second))
	}
	return f
}

func retryAfter(h http.Header) time.Duration {
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	return cmp.Or(wait(h.Get("Retry-After-Ms"), time.Millisecond), wait(h.Get("Retry-After"), time.Second))
}

func wait(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(maxRetryAfter)))
	}
	return 0
}

func (f *fault) Error() string {
	what := "error in the stream"
	if f.status != 0 {
		what = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", f.status, http.StatusText(f.status)))
	}
	if f.message == "" {
		return what
	}
	return what + ": " + f.message
}

func (f *fault) kind() inference.ErrorKind {
	switch {
	case strings.Contains(f.code, "insufficient_quota"): // OpenAI's 429 for an account with no credit.
		return inference.Rejected
	case f.status == http.StatusTooManyRequests, f.status == http.StatusRequestTimeout, f.status == http.StatusConflict:
		return inference.Transient
	case f.status == http.StatusRequestEntityTooLarge, overflow.MatchString(f.code + " " + f.message):
		return inference.ContextOverflow
	case f.status == 0 && !hopeless.MatchString(f.code):
		return inference.Transient
	case f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented:
		return inference.Transient
	}
	return inference.Rejected
}

func (f *fault) mend() string {
	switch {
	case f.status == http.StatusUnauthorized, f.status == http.StatusForbidden:
		return "check the API key and what it may use"
	case f.kind() != inference.Rejected:
		return ""
	case strings.Contains(f.message, "max_completion_tokens"):
		return "check maxOutputTokens and maxTokensField"
	case strings.Contains(f.message, "v1/responses"):
		return "set provider to OpenAIResponses"
	case f.status == http.StatusNotFound, f.status == http.StatusMethodNotAllowed:
		return "check baseURL, provider and the model's name"
	}
	return ""
}
