// Package endpoint describes how to reach a model provider, tool server or
// remote agent, and gives the one HTTP client that all of them are called with.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// Endpoint is a URL and the credentials that belong to it.
type Endpoint struct {
	URL string
	// Token, if set, is asked before each request and sent as a bearer token, so
	// a rotated key needs no new client.
	Token func(context.Context) (string, error)
	// Header, if set, is asked before each request for further headers.
	Header func(context.Context) (http.Header, error)
	// Transport carries the requests. The default reads nothing from the
	// process's environment.
	Transport http.RoundTripper
}

// ErrRefused marks a request that this side will never send or a response that
// it will never accept, so that trying again is useless.
var ErrRefused = errors.New("refused")

// StaticToken returns a Token that never changes.
func StaticToken(token string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return token, nil }
}

// Client returns a client that adds the credentials and follows no redirect.
func (e Endpoint) Client() *http.Client {
	if e.Transport == nil {
		e.Transport = defaultTransport
	}
	return &http.Client{
		Transport:     transport{e},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

var defaultTransport = &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 256}

type transport struct{ Endpoint }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if t.Token != nil {
		token, err := t.Token(req.Context())
		if err != nil {
			return nil, fmt.Errorf("read the token: %w", err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if t.Header != nil {
		header, err := t.Header(req.Context())
		if err != nil {
			return nil, fmt.Errorf("read the headers: %w", err)
		}
		for name, values := range header {
			req.Header[name] = values
		}
	}
	return t.Transport.RoundTrip(req)
}
