package endpoint

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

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
