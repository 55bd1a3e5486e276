// Package endpoint describes how to reach a model provider, tool server or
// remote agent, and gives the one HTTP client that all of them are called with.
package endpoint

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// Endpoint is a URL and the credentials that belong to it.
type Endpoint struct {
	URL string
	// Token, if set, is asked before each request and sent as a bearer token, so
	// a rotated key needs no new client.
	Token func(context.Context) (string, error)
	// Header, if set, is asked before each request for further headers.
	Header func(context.Context) (http.Header, error)
	// Public lists the header values that are no secret, and so may stand in an answer.
	Public []string
	// Expire, if set, is told that the server refused the credentials. They are then
	// asked for again and, if they have changed, the request is sent once more.
	Expire func()
	// Transport carries the requests. The default reads nothing from the
	// process's environment.
	Transport http.RoundTripper
}

var (
	// ErrRefused marks a request that this side will never send or a response
	// that it will never accept, so that trying again is useless.
	ErrRefused = errors.New("refused")
	// ErrNotSent marks a request that failed before any of it left this process,
	// so that sending it again repeats nothing.
	ErrNotSent = errors.New("request was not sent")
)

// StaticToken returns a Token that never changes.
func StaticToken(token string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return token, nil }
}

// Client returns a client that adds the credentials, reaches only the origin of
// the URL, follows no redirect and bounds every response. Credentials that a
// server echoes in the body of an HTTP error are redacted.
func (e Endpoint) Client() *http.Client {
	if e.Transport == nil {
		e.Transport = defaultTransport
	}
	t := &transport{Endpoint: e}
	t.origin, t.invalid = parseOrigin(e.URL)
	return &http.Client{Transport: t}
}

// Owns reports whether a URL has the Endpoint's scheme, host and port.
func (e Endpoint) Owns(rawURL string) bool {
	own, ownErr := parseOrigin(e.URL)
	other, otherErr := parseOrigin(rawURL)
	return ownErr == nil && otherErr == nil && own == other
}

type origin struct{ scheme, host, port string }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func originOf(u *url.URL) origin {
	return origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

func parseOrigin(rawURL string) (origin, error) {
	u, err := parseURL(rawURL)
	if err != nil {
		return origin{}, err
	}
	return originOf(u), nil
}
