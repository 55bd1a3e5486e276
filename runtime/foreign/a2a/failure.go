package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

// try runs some requests, and adds the last HTTP status to their error.
func (a *Agent) try(ctx context.Context, requests func(context.Context, *peer) error) (err error) {
	var status int
	defer func() {
		// The SDK trusts parts of a reply not to be null, and one tenant's agent
		// must not end the process.
		if r := recover(); r != nil {
			err = fmt.Errorf("%w: the reply is malformed: %v", endpoint.ErrRefused, r)
		}
		if err != nil {
			// The agent may have been redeployed with another card.
			a.peer.Store(nil)
			err = &requestError{status: status, cause: err}
		}
	}()
	ctx, end := context.WithCancel(ctx)
	defer end()
	ctx = context.WithValue(a.bulk.Join(ctx), statusKey{}, &status)
	p, err := a.connect(ctx)
	if err != nil {
		return err
	}
	return requests(ctx, p)
}

type statusKey struct{}

// statusRecorder notes the HTTP status, which the SDK reports only as text.
type statusRecorder struct{ next http.RoundTripper }

func (r statusRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if status, ok := req.Context().Value(statusKey{}).(*int); ok && err == nil {
		*status = resp.StatusCode
	}
	return resp, err
}

type requestError struct {
	status int
	cause  error
}

func (e *requestError) Unwrap() error { return e.cause }

func (e *requestError) Error() string {
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		return e.cause.Error() + "; check the token and headers"
	}
	return e.cause.Error()
}

func hasStatus(err error, status int) bool {
	failed, ok := errors.AsType[*requestError](err)
	return ok && failed.status == status
}

// taskUnknown also reads the text, as REST in 0.3 has no typed errors, and a bare
// 404 may come from a gateway.
func taskUnknown(err error) bool {
	return errors.Is(err, sdk.ErrTaskNotFound) ||
		(hasStatus(err, http.StatusNotFound) && strings.Contains(strings.ToLower(err.Error()), sdk.ErrTaskNotFound.Error()))
}

// hopeless reports whether the same request would fail in the same way again.
func hopeless(err error) bool {
	if errors.Is(err, endpoint.ErrRefused) {
		return true
	}
	if failed, ok := errors.AsType[*requestError](err); ok && failed.status >= 400 {
		return failed.status < 500 && failed.status != http.StatusRequestTimeout && failed.status != http.StatusTooManyRequests
	}
	_, answered := errors.AsType[*sdk.Error](err)
	return answered && !errors.Is(err, sdk.ErrInternalError) && !errors.Is(err, sdk.ErrServerError)
}
