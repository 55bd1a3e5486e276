package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/rigger-dev/rigger/runtime/identity"
)

const (
	defaultPatience = 10 * time.Second
	maxErrorBytes   = 64 << 10
)

// ErrNotInstalled reports a cluster that does not serve the API.
var ErrNotInstalled = errors.New("the cluster does not serve " + Group + "; install Rigger with transcripts.enabled=true")

// Client reads transcripts through the Kubernetes API server. What the server
// refuses is an error of package k8s.io/apimachinery/pkg/api/errors: NotFound,
// Forbidden, or Gone for a journal that the store has lost.
type Client struct {
	// Patience is how long to retry while the operator cannot be reached. A Query
	// that follows retries until its context ends.
	Patience time.Duration
	// OnRetry, if set, is told of each fault that will be retried.
	OnRetry func(error)

	http   *http.Client
	server *url.URL
}

// NewClient returns a Client with a Patience of ten seconds.
func NewClient(config *rest.Config) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{Patience: defaultPatience, http: httpClient, server: server}, nil
}

// Get returns the state of a Session and of every agent that it has had.
func (c *Client) Get(ctx context.Context, session types.NamespacedName) (*Transcript, error) {
	body, err := c.read(ctx, session, "", nil)
	if err != nil {
		return nil, err
	}
	t := &Transcript{}
	if err := json.Unmarshal(body, t); err != nil {
		return nil, fmt.Errorf("decode the transcript of %s: %w", session, err)
	}
	return t, nil
}

// Answer returns an agent's latest answer or, for "", the Session's. It is empty
// if there is none yet.
func (c *Client) Answer(ctx context.Context, session types.NamespacedName, agent identity.AgentID) (string, error) {
	body, err := c.read(ctx, session, SubresourceAnswer, url.Values{"agent": {string(agent)}})
	return string(body), err
}

func (c *Client) read(ctx context.Context, session types.NamespacedName, subresource string, query url.Values) ([]byte, error) {
	retries := retrier{client: c}
	for {
		response, err := c.open(ctx, session, subresource, query)
		if err == nil {
			var body []byte
			body, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
			if err == nil {
				return body, nil
			}
			err = connectionError{err}
		}
		if err := retries.pause(ctx, err); err != nil {
			return nil, err
		}
	}
}

func (c *Client) open(ctx context.Context, session types.NamespacedName, subresource string, query url.Values) (*http.Response, error) {
	if len(content.IsDNS1123Label(session.Namespace))+len(content.IsDNS1123Subdomain(session.Name)) > 0 {
		return nil, fmt.Errorf("%q is not the namespace and name of a Session", session)
	}
	address := c.server.JoinPath(Path, "namespaces", session.Namespace, Resource, session.Name, subresource)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, connectionError{err}
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

func refusal(response *http.Response) error {
	var status metav1.Status
	err := json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&status)
	switch {
	case response.StatusCode == http.StatusNotFound && (status.Details == nil || status.Details.Name == ""):
		return ErrNotInstalled
	case err == nil && status.Kind == kindStatus:
		return &apierrors.StatusError{ErrStatus: status}
	case response.StatusCode == http.StatusServiceUnavailable:
		return apierrors.NewServiceUnavailable("the API server cannot reach the Rigger operator; check its Pod, and the APIService " + APIService)
	default:
		return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, GroupVersion.WithResource(Resource).GroupResource(), "", response.Status, 0, true)
	}
}
