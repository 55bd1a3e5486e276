package connect

import (
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"
)

const (
	// connectTimeout bounds the lookups and all attempts for one connection.
	connectTimeout = 30 * time.Second
	// addressTimeout bounds the attempt on one address.
	addressTimeout = 10 * time.Second
)

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// target is a host and port that may be dialled.
type target struct {
	address string
	// public targets go through the proxy, if there is one.
	public bool
}

// dialer opens connections to the targets that its route allows.
type dialer struct {
	// route returns at least one target, or an error.
	route func(ctx context.Context, namespace, host string, port uint16) ([]target, error)
	dial  dialFunc
	proxy *url.URL
	roots *x509.CertPool
}

func (d *dialer) connect(ctx context.Context, namespace, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	targets, err := d.route(ctx, namespace, host, uint16(port))
	if err != nil {
		return nil, err
	}
	var first error
	for _, t := range targets {
		conn, err := d.open(ctx, t)
		if err == nil {
			return conn, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func (d *dialer) open(ctx context.Context, t target) (net.Conn, error) {
	if t.public && d.proxy != nil {
		return d.tunnel(ctx, t.address)
	}
	return d.dial(ctx, "tcp", t.address)
}

// routeAnywhere is the route of an unguarded Connector.
func routeAnywhere(_ context.Context, _, host string, port uint16) ([]target, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return byName(host, port, isPublic(addr)), nil
	}
	return byName(host, port, normalize(host) != localhost), nil
}

func byName(host string, port uint16, public bool) []target {
	return []target{{address: net.JoinHostPort(host, strconv.Itoa(int(port))), public: public}}
}
