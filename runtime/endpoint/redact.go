package endpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	// minSecretBytes spares values so short that hiding them would garble words.
	minSecretBytes = 6
	// minAnswerSecretBytes is higher, since an answer is the work itself, and
	// servers that need no key are often given a word such as "ollama" for one.
	minAnswerSecretBytes = 12
	// maxErrorChars keeps what a server said small enough for a status or a log.
	maxErrorChars = 4096
)

// Redact hides the Endpoint's token and header values in a text. It is for
// errors that a server reports inside a successful response.
func (e Endpoint) Redact(ctx context.Context, text string) string {
	// Credentials that cannot be read were not sent either.
	creds, _ := e.credentials(context.WithoutCancel(ctx))
	return creds.redact(text)
}

// Redactor hides an Endpoint's secrets in one successful answer.
type Redactor struct {
	// secrets are read at first need, which is after any retry with a rotated key.
	secrets func() []string
	// held is the end of the pieces so far, which may be the start of a secret.
	held string
}

// Redactor returns one for the answer to a request that is made with ctx.
func (e Endpoint) Redactor(ctx context.Context) *Redactor {
	return &Redactor{secrets: sync.OnceValue(func() []string {
		creds, _ := e.credentials(context.WithoutCancel(ctx))
		for name, values := range creds {
			creds[name] = slices.DeleteFunc(values, func(value string) bool {
				return slices.ContainsFunc(e.Public, func(public string) bool { return trim(public) == value })
			})
		}
		return creds.spellings(minAnswerSecretBytes)
	})}
}

// Hide returns a whole part of the answer without the secrets.
func (r *Redactor) Hide(text string) string { return hide(text, r.secrets()) }

// Next takes a piece of a streamed text, and returns what may be shown so far.
func (r *Redactor) Next(piece string) string {
	text := r.Hide(r.held + piece)
	safe := len(text)
	for _, secret := range r.secrets() {
		for i := max(0, len(text)-len(secret)+1); i < safe; i++ {
			if strings.HasPrefix(secret, text[i:]) {
				safe = i
			}
		}
	}
	r.held = text[safe:]
	return text[:safe]
}

// Rest returns what Next has held back, for a text that has ended.
func (r *Redactor) Rest() string { return r.held }

// RedactError is Redact for an error, whose chain it keeps and whose text it
// shortens if need be. Nil stays nil.
func (e Endpoint) RedactError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{text: fmt.Sprintf("%.*s", maxErrorChars, e.Redact(ctx, err.Error())), cause: err}
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }

func (c credentials) redact(text string) string { return hide(text, c.spellings(minSecretBytes)) }

func hide(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// spellings lists the forms in which a server may echo the values, longest
// first: with and without a scheme such as Bearer, and escaped for JSON or a URL.
func (c credentials) spellings(minBytes int) []string {
	var all []string
	for _, values := range c {
		for _, value := range values {
			_, bare, _ := strings.Cut(value, " ")
			for _, secret := range []string{bare, value} {
				if len(secret) < minBytes {
					continue
				}
				quoted, _ := json.Marshal(secret) // A string always marshals.
				escaped := string(quoted[1 : len(quoted)-1])
				all = append(all, secret, escaped, strings.ReplaceAll(escaped, "/", `\/`), url.QueryEscape(secret))
			}
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}
