package wire

import (
	"bufio"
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
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no finished reply in time: %w", ctx.Err())
	}
	failure, mend := classify(err)
	text := a.Base.Host + ": " + oneLine(a.Endpoint.Redact(ctx, failure.Err.Error()))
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
	switch {
	case untrusted:
		mend = "check baseURL, or name the server's CA in caSecretRef"
	case errors.Is(err, http.ErrSchemeMismatch):
		mend = "check the scheme of baseURL"
	case errors.Is(err, context.DeadlineExceeded):
		failure.Kind, mend = inference.Transient, "if the model is just slow, raise its timeout"
	case !errors.Is(err, endpoint.ErrRefused) && !errors.Is(err, bufio.ErrTooLong):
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
