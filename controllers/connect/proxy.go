package connect

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// maxProxyReplyBytes bounds the proxy's answer to CONNECT.
const maxProxyReplyBytes = 64 << 10

var proxyPorts = map[string]string{"http": "80", "https": "443"}

func parseProxy(rawURL string) (*url.URL, error) {
	if rawURL == "" {
		return nil, nil
	}
	proxy, err := url.Parse(rawURL)
	if err != nil || proxyPorts[proxy.Scheme] == "" || proxy.Hostname() == "" {
		// The URL is not quoted, as it may hold a password.
		return nil, errors.New("the proxy must have the form http[s]://[user:password@]host[:port]")
	}
	return proxy, nil
}

// tunnel reaches an address through the proxy. The proxy support of net/http
// would pass on the URL's host, for the proxy to resolve to whatever it likes.
func (d *dialer) tunnel(ctx context.Context, address string) (net.Conn, error) {
	host := d.proxy.Hostname()
	raw, err := d.dial(ctx, "tcp", net.JoinHostPort(host, cmp.Or(d.proxy.Port(), proxyPorts[d.proxy.Scheme])))
	if err != nil {
		return nil, fmt.Errorf("reach the proxy: %w", err)
	}
	conn := raw
	if d.proxy.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: host, RootCAs: d.roots, MinVersion: tls.VersionTLS12})
	}
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	err = requestTunnel(conn, address, d.proxy.User)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = raw.Close()
		return nil, fmt.Errorf("reach %s through the proxy: %w", address, err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, address string, user *url.Userinfo) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The buffer loses nothing, as in HTTP and TLS alike the client speaks first.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyReplyBytes)), req) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}
