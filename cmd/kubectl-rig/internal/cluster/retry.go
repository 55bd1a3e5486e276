package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	forever = time.Duration(math.MaxInt64)
	// warmUp is how long an API server that has just come back may refuse what it
	// will allow once its caches have filled.
	warmUp = 15 * time.Second
)

// outage tells a person once that a wait has begun, and once that it is over.
type outage struct {
	notices io.Writer
	// reached is set once the API server has answered. Before that, a failure to
	// connect more likely means a wrong address than a restart.
	reached, ongoing atomic.Bool
}

func (o *outage) begin(err error) {
	if !o.ongoing.Swap(true) {
		fmt.Fprintf(o.notices, "Waiting for the cluster: %v\n", err)
	}
}

func (o *outage) end() {
	if o.reached.Store(true); o.ongoing.Swap(false) {
		fmt.Fprintln(o.notices, "The cluster is back.")
	}
}

// retry repeats an attempt, which must be safe to repeat, through conflicts and outages.
func (c *Client) retry(ctx context.Context, patience time.Duration, attempt func() error) error {
	pause := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: time.Second}
	var disconnected time.Time
	for start := time.Now(); ; {
		err := attempt()
		status, answered := errors.AsType[*apierrors.StatusError](err)
		if answered {
			c.outage.reached.Store(true)
		}
		switch {
		case err == nil:
			c.outage.end()
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case apierrors.IsConflict(err):
		case answered && (status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)):
			c.outage.begin(err)
		case unreachable(err) && !c.outage.reached.Load():
			return fmt.Errorf("%w; check that the cluster runs, and --context", err)
		case unreachable(err):
			c.outage.begin(err)
			disconnected = time.Now()
		case time.Since(disconnected) < warmUp && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.Is(err, errNoCRDs)):
		default:
			return err
		}
		if time.Since(start) > patience {
			return fmt.Errorf("%w; check that the operator runs, and try again", err)
		}
		if err := sleep(ctx, pause.Step()); err != nil {
			return err
		}
	}
}

func unreachable(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
