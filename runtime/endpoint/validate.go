package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"
)

// ValidateURL reports why a URL cannot be an Endpoint's.
func ValidateURL(rawURL string) error {
	_, err := parseURL(rawURL)
	return err
}

// parseURL never quotes the URL, which may hold a password.
func parseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "":
		return nil, errors.New("the URL must have the form http://host[:port][/path] or https://host[:port][/path]")
	case u.User != nil:
		return nil, errors.New("the URL must not hold a user name or password; give them as a token or a header")
	}
	if port, err := strconv.ParseUint(originOf(u).port, 10, 16); err != nil || port == 0 {
		return nil, errors.New("the URL's port must be between 1 and 65535")
	}
	return u, nil
}

// reservedHeaders steer the HTTP exchange itself. An idempotency key would make
// net/http send a POST again after a lost connection.
var reservedHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Length", "Host", "Idempotency-Key",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade", "X-Idempotency-Key",
}

// ValidateHeader reports why a header cannot be sent. Space around the value is
// ignored, and the error never quotes the value.
func ValidateHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%q is not a valid header name", name)
	case slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)):
		return fmt.Errorf("header %q belongs to the HTTP client and cannot be set", name)
	case !httpguts.ValidHeaderFieldValue(trim(value)):
		return fmt.Errorf("the value of header %q must be one line with no control characters", name)
	}
	return nil
}
