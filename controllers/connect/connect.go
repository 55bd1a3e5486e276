// Package connect turns a tenant's connection settings into an endpoint. It
// reads the tenant's Secrets and keeps its calls within the addresses that the
// tenant may reach.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

// Connection says how a tenant reaches a model, tool server or remote agent.
type Connection struct {
	// Namespace holds the Secrets, and the Services that the URL may name.
	Namespace string
	URL       string
	// Token is sent as a bearer token.
	Token   *SecretKey
	Headers []Header
	// CA holds PEM certificates to trust beside the operator's.
	CA *SecretKey
}

// Header is an HTTP header. Its value comes from Secret if that is set.
type Header struct {
	Name   string
	Value  string
	Secret *SecretKey
}

// Secrets lists the Secret keys that the Connection refers to.
func (c Connection) Secrets() []SecretKey {
	var keys []SecretKey
	add := func(key *SecretKey) {
		if key != nil {
			keys = append(keys, *key)
		}
	}
	add(c.Token)
	for _, header := range c.Headers {
		add(header.Secret)
	}
	add(c.CA)
	return keys
}

// Options configure a Connector.
type Options struct {
	Secrets Secrets
	// Services reads Services and EndpointSlices, and should be uncached. It is
	// needed unless Unguarded is set.
	Services client.Reader
	// AllowEgress opens further destinations to every tenant. An entry is a CIDR,
	// an address, a host, or *.domain.
	AllowEgress []string
	// ClusterDomain is the DNS suffix of Services. The default is cluster.local.
	ClusterDomain string
	// Proxy is the URL of a forward proxy for public addresses.
	Proxy string
	// CABundle holds PEM certificates to trust beside the system's.
	CABundle []byte
	// Unguarded allows every address and gives a bare host no special meaning. It
	// is for a person who runs their own manifests on their own machine.
	Unguarded bool
}

// Connector makes endpoints. They share its connection pools, so a process
// needs only one.
type Connector struct {
	secrets Secrets
	pools   *pools
}

// New checks the options and returns a Connector.
func New(opts Options) (*Connector, error) {
	return newConnector(opts, &net.Resolver{PreferGo: true}, (&net.Dialer{Timeout: addressTimeout}).DialContext)
}

func newConnector(opts Options, resolver resolver, dial dialFunc) (*Connector, error) {
	if opts.Secrets == nil || (opts.Services == nil && !opts.Unguarded) {
		return nil, errors.New("a Connector needs a source of Secrets and, unless unguarded, of Services")
	}
	domain := clusterDomain(normalize(cmp.Or(opts.ClusterDomain, "cluster.local")))
	allowed, err := parseAllowlist(opts.AllowEgress, domain)
	if err != nil {
		return nil, err
	}
	proxy, err := parseProxy(opts.Proxy)
	if err != nil {
		return nil, err
	}
	roots, err := trust(nil, opts.CABundle)
	if err != nil {
		return nil, fmt.Errorf("read the CA bundle: %w", err)
	}

	d := &dialer{dial: dial, proxy: proxy, roots: roots, route: routeAnywhere}
	if !opts.Unguarded {
		g := &guard{domain: domain, allowed: allowed, resolver: resolver, services: newServices(opts.Services), proxied: proxy != nil}
		d.route = g.route
	}
	return &Connector{secrets: opts.Secrets, pools: &pools{dialer: d, byKey: map[poolKey]*pool{}}}, nil
}

// Endpoint returns the endpoint of a Connection. It reads nothing yet: Secrets
// are looked up for each request, so that rotation needs no new Endpoint.
func (c *Connector) Endpoint(conn Connection) endpoint.Endpoint {
	bound := &boundConnection{Connector: c, conn: conn}
	e := endpoint.Endpoint{URL: conn.URL, Transport: bound}
	if conn.Token != nil {
		e.Token = bound.token
	}
	if len(conn.Headers) > 0 {
		e.Header = bound.header
	}
	for _, header := range conn.Headers {
		if header.Secret == nil {
			e.Public = append(e.Public, header.Value)
		}
	}
	if cluster, ok := c.secrets.(*ClusterSecrets); ok {
		e.Expire = func() { cluster.expire(conn) }
	}
	return e
}

// Check reports the first of a Connection's Secrets that cannot be read. One
// that is absent gives a *MissingSecretError.
func (c *Connector) Check(ctx context.Context, conn Connection) error {
	for _, key := range conn.Secrets() {
		if _, err := c.secrets.Value(ctx, conn.Namespace, key); err != nil {
			return err
		}
	}
	return nil
}

type boundConnection struct {
	*Connector
	conn Connection
}

func (b *boundConnection) token(ctx context.Context) (string, error) {
	value, err := b.secrets.Value(ctx, b.conn.Namespace, *b.conn.Token)
	return string(value), err
}

func (b *boundConnection) header(ctx context.Context) (http.Header, error) {
	header := make(http.Header, len(b.conn.Headers))
	for _, h := range b.conn.Headers {
		if h.Secret != nil {
			value, err := b.secrets.Value(ctx, b.conn.Namespace, *h.Secret)
			if err != nil {
				return nil, err
			}
			h.Value = string(value)
		}
		header.Add(h.Name, h.Value)
	}
	return header, nil
}

func (b *boundConnection) RoundTrip(req *http.Request) (*http.Response, error) {
	transport, err := b.transport(req.Context())
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("%w: %w", endpoint.ErrNotSent, err)
	}
	return transport.RoundTrip(req)
}

func (b *boundConnection) transport(ctx context.Context) (*http.Transport, error) {
	key := poolKey{namespace: b.conn.Namespace}
	if b.conn.CA == nil {
		return b.pools.get(key, nil)
	}
	key.ca = *b.conn.CA
	pem, err := b.secrets.Value(ctx, key.namespace, key.ca)
	if err != nil {
		return nil, err
	}
	transport, err := b.pools.get(key, pem)
	if err != nil {
		return nil, fmt.Errorf("%w: key %q of Secret %q: %w", endpoint.ErrRefused, key.ca.Key, key.ca.Name, err)
	}
	return transport, nil
}
