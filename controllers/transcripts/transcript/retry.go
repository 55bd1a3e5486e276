package transcript

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// connectionError is a request that got no response, or only part of one.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// passing reports a fault that a restart or an outage explains.
func passing(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.ErrStatus.Code
		return code == http.StatusTooManyRequests || code > http.StatusInternalServerError
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && errors.As(err, &connectionError{})
}

// retrier paces the attempts of one call.
type retrier struct {
	client  *Client
	forever bool
	// faults counts those since the last progress, the first of which came at since.
	faults int
	since  time.Time
}

// pause waits for the next attempt, or returns the error to give up with.
func (r *retrier) pause(ctx context.Context, fault error) error {
	if r.faults == 0 {
		r.since = time.Now()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !passing(fault), !r.forever && time.Since(r.since) >= r.client.Patience:
		return fault
	case r.client.OnRetry != nil:
		r.client.OnRetry(fault)
	}
	pause := min(firstPause<<min(r.faults, 8), longestPause)
	r.faults++
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait.Jitter(pause, 0.25)):
		return nil
	}
}
