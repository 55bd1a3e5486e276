package endpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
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

// RedactAnswer hides the Endpoint's secrets in the parts of a successful answer.
func (e Endpoint) RedactAnswer(ctx context.Context, parts ...*string) {
	creds, _ := e.credentials(context.WithoutCancel(ctx))
	for name, values := range creds {
		creds[name] = slices.DeleteFunc(values, func(value string) bool {
			return slices.ContainsFunc(e.Public, func(public string) bool { return trim(public) == value })
		})
	}
	secrets := creds.spellings(minAnswerSecretBytes)
	for _, part := range parts {
		*part = hide(*part, secrets)
	}
}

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

// credentials are the headers that an Endpoint adds to one request.
type credentials http.Header

func (e Endpoint) credentials(ctx context.Context) (credentials, error) {
	creds := credentials{}
	if e.Token != nil {
		token, err := e.Token(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the token: %w", err)
		}
		if token = trim(token); token != "" {
			if err := creds.set("Authorization", "Bearer "+token); err != nil {
				return nil, err
			}
		}
	}
	if e.Header != nil {
		header, err := e.Header(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the headers: %w", err)
		}
		for name, values := range header {
			if err := creds.set(name, values...); err != nil {
				return nil, err
			}
		}
	}
	return creds, nil
}

func (c credentials) set(name string, values ...string) error {
	trimmed := make([]string, len(values))
	for i, value := range values {
		if err := ValidateHeader(name, value); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
		trimmed[i] = trim(value)
	}
	c[http.CanonicalHeaderKey(name)] = trimmed
	return nil
}

// trim removes what editors and shells leave around a value.
func trim(value string) string {
	return strings.Trim(value, "\ufeff \t\r\n")
}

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
