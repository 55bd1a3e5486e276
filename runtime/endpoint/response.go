package endpoint

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

const (
	// MaxResponseBytes bounds a response body, and each event of an event stream.
	MaxResponseBytes = 16 << 20
	// maxStreamBytes bounds a stream that answers one request. It is larger since
	// a model's stream wraps every token in some 300 bytes.
	maxStreamBytes = 64 << 20
	// maxErrorBytes is how much of an HTTP error's body is kept.
	maxErrorBytes = 64 << 10

	eventStream = "text/event-stream"
)

// bound makes a response safe to read to its end, or refuses it.
func bound(req *http.Request, resp *http.Response, creds credentials) error {
	body := &boundedBody{ReadCloser: resp.Body, limit: MaxResponseBytes, turns: bulk.ReaderOf(req.Context())}
	switch {
	case resp.StatusCode/100 == 3:
		target, _, _ := strings.Cut(creds.redact(resp.Header.Get("Location")), "?")
		return fmt.Errorf("%w: the server redirects (HTTP %d) to %.200q, and redirects are not followed; use the final URL",
			ErrRefused, resp.StatusCode, target)
	case resp.StatusCode/100 != 2:
		redactFailure(resp, creds)
	case strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), eventStream):
		body.limit, body.events = maxStreamBytes, true
		if req.Method == http.MethodGet && req.Header.Get("Accept") == eventStream {
			// A subscription lasts as long as its session and is read event by event.
			body.limit = math.MaxInt64
		}
		resp.Body = body
	case resp.ContentLength > MaxResponseBytes:
		return tooLarge(MaxResponseBytes)
	default:
		resp.Body = body
	}
	return nil
}

// redactFailure replaces what the server said with a short copy that is free of
// credentials, since SDKs quote it in errors.
func redactFailure(resp *http.Response, creds credentials) {
	// The status is the news; a body that breaks off is kept as far as it came.
	raw, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	_ = resp.Body.Close()
	text := creds.redact(string(raw))
	if secrets := creds.spellings(minSecretBytes); len(secrets) > 0 && (err != nil || len(raw) == maxErrorBytes) {
		// The cut may have left the beginning of a secret.
		text = text[:max(0, len(text)-len(secrets[0]))]
	}
	resp.Status = creds.redact(resp.Status)
	resp.Body = io.NopCloser(strings.NewReader(text))
	resp.ContentLength = int64(len(text))
	resp.Header.Del("Content-Length")
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: the response is larger than %d MiB", ErrRefused, limit>>20)
}

// boundedBody fails once the body, or one of its events, passes its limit. A
// large one waits for its turn.
type boundedBody struct {
	io.ReadCloser
	limit  int64
	events bool
	turns  *bulk.Reader

	total       int64
	event, line int // Bytes of the unfinished event and line.
	err         error
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	n, err := b.ReadCloser.Read(p)
	b.total += int64(n)
	switch {
	case b.total > b.limit:
		b.err = tooLarge(b.limit)
	case b.events && !b.eventsFit(p[:n]):
		b.err = tooLarge(MaxResponseBytes)
	case b.events:
		b.turns.Count(n, int64(b.event))
		return n, err
	default:
		b.turns.Count(n, b.total)
		return n, err
	}
	return 0, b.err
}

// eventsFit follows the empty lines that end events.
func (b *boundedBody) eventsFit(chunk []byte) bool {
	for piece := range bytes.Lines(chunk) {
		if b.event += len(piece); b.event > MaxResponseBytes {
			return false
		}
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		b.line += len(bytes.TrimSuffix(text, []byte("\r")))
		if ended {
			if b.line == 0 {
				b.event = 0
			}
			b.line = 0
		}
	}
	return true
}
