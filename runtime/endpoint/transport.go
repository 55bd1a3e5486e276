package endpoint

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"
)

// NewTransport returns a connection pool for many long calls to few hosts. It
// uses no proxy, and leaves the time that an answer may take to the caller.
func NewTransport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxIdleConnsPerHost:    4096,
		IdleConnTimeout:        50 * time.Second, // Load balancers often close at 60.
		MaxResponseHeaderBytes: 256 << 10,
		ForceAttemptHTTP2:      true,
		HTTP2: &http.HTTP2Config{
			// Without pings, a dead connection would swallow every later call.
			SendPingTimeout: 30 * time.Second,
			// This much of a large answer arrives while it waits for its turn.
			MaxReceiveBufferPerStream: 512 << 10,
		},
	}
}

var defaultTransport = NewTransport()

type transport struct {
	Endpoint
	origin  origin
	invalid error
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	creds, err := t.authorize(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, notSentError{err}
	}
	resp, err := t.send(req, creds)
	if err != nil {
		return nil, err
	}
	if rotated, again := t.afterRotation(req, resp, creds); again {
		_ = resp.Body.Close()
		creds = rotated
		if resp, err = t.send(req, creds); err != nil {
			return nil, err
		}
	}
	if err := bound(req, resp, creds); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func (t *transport) authorize(req *http.Request) (credentials, error) {
	if t.invalid != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, t.invalid)
	}
	if originOf(req.URL) != t.origin {
		return nil, fmt.Errorf("%w: %s://%s is not the origin of %s", ErrRefused, req.URL.Scheme, req.URL.Host, t.URL)
	}
	return t.credentials(req.Context())
}

// afterRotation says to send a request again if a key was revoked before its
// successor was noticed. A server has not acted on a request that it refused so.
func (t *transport) afterRotation(req *http.Request, resp *http.Response, refused credentials) (current credentials, again bool) {
	if t.Expire == nil || resp.StatusCode != http.StatusUnauthorized {
		return nil, false
	}
	t.Expire()
	current, err := t.credentials(req.Context())
	repeatable := req.Body == nil || req.GetBody != nil
	return current, err == nil && repeatable && !maps.EqualFunc(current, refused, slices.Equal)
}

func (t *transport) send(req *http.Request, creds credentials) (*http.Response, error) {
	var connecting atomic.Bool
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connecting.Store(false) },
	}))
	maps.Copy(req.Header, creds)
	if req.Body != nil && req.GetBody != nil {
		// A fresh body can be sent a second time. It also lacks an SDK's wrappers,
		// behind which net/http would send the headers in a packet of their own.
		_ = req.Body.Close()
		body, err := req.GetBody()
		if err != nil {
			return nil, notSentError{err}
		}
		req.Body = body
	}

	resp, err := t.Transport.RoundTrip(req)
	if err == nil {
		return resp, nil
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = fmt.Errorf("%w: %w; mend the certificate, or trust the CA that signed it", ErrRefused, err)
	}
	// net/http quotes a response that it cannot parse.
	if text := creds.redact(err.Error()); text != err.Error() {
		err = &redactedError{text: text, cause: err}
	}
	if connecting.Load() {
		err = notSentError{err}
	}
	return nil, err
}

// notSentError adds ErrNotSent to an error's chain and nothing to its text.
type notSentError struct{ error }

func (e notSentError) Unwrap() []error { return []error{e.error, ErrNotSent} }
