package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// maxCause bounds, in characters, what is repeated of a server's words.
const maxCause = 400

// Reject marks a failure that another attempt would repeat.
func Reject(err error) error { return &inference.Error{Kind: inference.Rejected, Err: err} }

// Refusal is the failure of a reply that the model or a content filter withheld.
func Refusal(explanation string) error {
	if explanation == "" {
		explanation = "the provider's content filter stopped the reply"
	}
	return Reject(errors.New("the model refused: " + explanation))
}

// explain turns any failure of an exchange into what the runtime can act on,
// with a cause that is fit for a status: one short line, with no credential.
func (a API) explain(ctx context.Context, err error) error {
	ended := ctx.Err()
	if errors.Is(ended, context.Canceled) {
		return ended
	}
	if ended != nil {
		err = fmt.Errorf("no finished reply in time: %w", ended)
	}
	failure, mend := classify(err)
	if ended != nil {
		mend = "if the model is just slow, raise its timeout"
	}
	text := failure.Err.Error()
	// Only a server's words can hold a credential, and reading those may be what failed.
	if ended == nil && !errors.Is(err, endpoint.ErrNotSent) {
		text = a.Endpoint.Redact(ctx, text)
	}
	text = a.Base.Host + ": " + oneLine(text)
	if mend != "" {
		text = strings.TrimSuffix(text, ".") + "; " + mend
	}
	failure.Err = &cause{text: text, err: failure.Err}
	return &failure
}

func classify(err error) (failure inference.Error, mend string) {
	if known, ok := errors.AsType[*inference.Error](err); ok {
		return *known, ""
	}
	if f, ok := errors.AsType[*fault](err); ok {
		return inference.Error{Kind: f.kind(), RetryAfter: f.retryAfter, Err: f}, f.mend()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // The wrapper repeats the URL, whose query may hold a key.
	}
	failure = inference.Error{Kind: inference.Rejected, Err: err}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		mend = "a private CA goes in caSecretRef"
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		mend = "check the scheme of baseURL"
	case !errors.Is(err, endpoint.ErrRefused):
		failure.Kind = inference.Transient
	}
	return failure, mend
}

// cause is an error with its text replaced.
type cause struct {
	text string
	err  error
}

func (c *cause) Error() string { return c.text }

func (c *cause) Unwrap() error { return c.err }

func oneLine(text string) string {
	if cut := fmt.Sprintf("%.*s", maxCause, text); len(cut) < len(text) {
		text = cut + "…"
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "?")
}
