package connect

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

// pools holds a connection pool for each namespace and CA. The guard runs when
// a connection is dialled, so a connection must never serve another namespace.
type pools struct {
	dialer *dialer

	mu    sync.Mutex
	byKey map[poolKey]*pool
}

type poolKey struct {
	namespace string
	ca        SecretKey
}

type pool struct {
	transport *http.Transport
	pem       []byte
	used      time.Time
}

// get returns the pool for a key, and replaces it if its CA has changed.
func (p *pools) get(key poolKey, pem []byte) (*http.Transport, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.byKey[key]
	if current == nil || !bytes.Equal(current.pem, pem) {
		transport, err := p.newTransport(key.namespace, pem)
		if err != nil {
			return nil, err
		}
		// A pool that is dropped finishes its calls, and its connections idle out.
		maps.DeleteFunc(p.byKey, func(_ poolKey, old *pool) bool { return time.Since(old.used) > forgetAfter })
		current = &pool{transport: transport, pem: pem}
		p.byKey[key] = current
	}
	current.used = time.Now()
	return current.transport, nil
}

func (p *pools) newTransport(namespace string, pem []byte) (*http.Transport, error) {
	roots, err := trust(p.dialer.roots, pem)
	if err != nil {
		return nil, err
	}
	transport := endpoint.NewTransport()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return p.dialer.connect(ctx, namespace, address)
	}
	return transport, nil
}

// trust adds certificates to a copy of roots. Nil roots are the system's.
func trust(roots *x509.CertPool, pem []byte) (*x509.CertPool, error) {
	if len(pem) == 0 {
		return roots, nil
	}
	if roots == nil {
		var err error
		if roots, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
	}
	roots = roots.Clone()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
		return nil, errors.New("found no PEM certificate")
	}
	return roots, nil
}
