package connect

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

func echoHeaders(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Host, r.Header.Values("Authorization"), r.Header.Values("X-Team"))
}

func start(t *testing.T, handler http.HandlerFunc, secure bool) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server
}

func certificate(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func get(e endpoint.Endpoint) (string, error) {
	resp, err := e.Client().Get(e.URL)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func requireBody(t *testing.T, e endpoint.Endpoint, want string) {
	t.Helper()
	body, err := get(e)
	require.NoError(t, err)
	require.Equal(t, want, body)
}

func TestEndpointSendsCurrentSecretsAndIgnoresTheEnvironment(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.example.com")
	server := start(t, echoHeaders, false)
	secrets := secretMap{"dev/s/token": "one\n"}
	n := &network{names: names, routes: map[string]net.Addr{"93.184.216.34:80": server.Listener.Addr()}}
	c := n.connector(t, Options{Secrets: secrets})
	conn := Connection{
		Namespace: "dev", URL: "http://api.example.com", Token: &SecretKey{"s", "token"},
		Headers: []Header{{Name: "X-Team", Value: "ops"}, {Name: "x-team", Secret: &SecretKey{"s", "team"}}},
	}
	e := c.Endpoint(conn)

	var missing *MissingSecretError
	require.ErrorAs(t, c.Check(t.Context(), conn), &missing)
	assert.Equal(t, "team", missing.Key)
	_, err := get(e)
	require.ErrorAs(t, err, &missing)

	secrets["dev/s/team"] = "sre"
	require.NoError(t, c.Check(t.Context(), conn))
	requireBody(t, e, "api.example.com[Bearer one] [ops sre]")
	secrets["dev/s/token"] = "two"
	requireBody(t, e, "api.example.com[Bearer two] [ops sre]")
}

func TestConnectionsArePooledWithinANamespaceOnly(t *testing.T) {
	server := start(t, echoHeaders, false)
	n := &network{names: names, routes: map[string]net.Addr{"10.96.0.20:80": server.Listener.Addr()}}
	c := n.connector(t, Options{Services: guardedCluster()})

	for range 3 {
		requireBody(t, c.Endpoint(Connection{Namespace: "prod", URL: "http://tools.prod.svc"}), "tools.prod.svc[] []")
	}
	_, err := get(c.Endpoint(Connection{Namespace: "dev", URL: "http://tools.prod.svc"}))
	assert.ErrorIs(t, err, endpoint.ErrRefused)
	assert.ErrorIs(t, err, endpoint.ErrNotSent)
	assert.Len(t, n.dialled, 1)
}

func TestCAFollowsItsSecret(t *testing.T) {
	server := start(t, echoHeaders, true)
	secrets := secretMap{"dev/s/ca.crt": ""}
	n := &network{names: names, routes: map[string]net.Addr{"93.184.216.34:443": server.Listener.Addr()}}
	c := n.connector(t, Options{Secrets: secrets})
	conn := Connection{Namespace: "dev", URL: "https://api.example.com", CA: &SecretKey{"s", "ca.crt"}}
	e := c.Endpoint(conn)

	_, err := get(e)
	require.ErrorIs(t, err, endpoint.ErrRefused)
	assert.ErrorContains(t, err, "trust the CA")

	secrets["dev/s/ca.crt"] = "\ufeff" + string(certificate(server))
	requireBody(t, e, "api.example.com[] []")

	conn.CA = nil
	_, err = get(c.Endpoint(conn))
	assert.ErrorContains(t, err, "trust the CA", "a connection without the CA")

	secrets["dev/s/ca.crt"] = "text"
	_, err = get(e)
	assert.ErrorContains(t, err, `key "ca.crt" of Secret "s": found no PEM certificate`)
}

// tunnelTo is a proxy that notes what it is asked for and always leads to server.
func tunnelTo(t *testing.T, server *httptest.Server, asked chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		asked <- r.Method + " " + r.Host
		upstream, err := net.Dial("tcp", server.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		conn, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, conn) }()
		_, _ = io.Copy(conn, upstream)
	}
}

func TestGuardHoldsThroughAProxy(t *testing.T) {
	for scheme, port := range proxyPorts {
		t.Run(scheme, func(t *testing.T) {
			server, own := start(t, echoHeaders, true), start(t, echoHeaders, false)
			asked := make(chan string, 8)
			proxy := start(t, tunnelTo(t, server, asked), scheme == "https")
			n := &network{names: names, routes: map[string]net.Addr{
				"proxy.example.com:" + port: proxy.Listener.Addr(),
				"10.96.0.10:80":             own.Listener.Addr(),
			}}
			opts := Options{
				Services:    &cluster{services: map[string]corev1.ServiceSpec{"dev/tools": podService("10.96.0.10")}},
				Proxy:       scheme + "://me:pw@proxy.example.com",
				CABundle:    certificate(server),
				AllowEgress: []string{"named.example.com"},
			}
			at := func(url string) endpoint.Endpoint {
				return n.connector(t, opts).Endpoint(Connection{Namespace: "dev", URL: url})
			}

			requireBody(t, at("https://api.example.com"), "api.example.com[] []")
			assert.Equal(t, "CONNECT 93.184.216.34:443", <-asked)
			requireBody(t, at("https://named.example.com"), "named.example.com[] []")
			assert.Equal(t, "CONNECT named.example.com:443", <-asked)

			requireBody(t, at("http://tools"), "tools[] []")
			_, err := get(at("https://db.corp.example"))
			assert.ErrorIs(t, err, endpoint.ErrRefused)
			assert.Empty(t, asked)

			opts.Proxy = scheme + "://proxy.example.com"
			_, err = get(at("https://api.example.com"))
			assert.ErrorContains(t, err, "through the proxy: it answered HTTP 407")
		})
	}
}

func TestAnAnswerKeepsLiteralHeadersAndShortKeys(t *testing.T) {
	secrets := secretMap{"dev/s/token": "ollama", "dev/s/key": "key-0123456789\n"}
	e := new(network).connector(t, Options{Secrets: secrets}).Endpoint(Connection{
		Namespace: "dev", URL: "http://tools", Token: &SecretKey{"s", "token"},
		Headers: []Header{{Name: "X-Team", Value: "platform-engineering"}, {Name: "X-Key", Secret: &SecretKey{"s", "key"}}},
	})
	answer := "platform-engineering runs ollama with key-0123456789"
	answer = e.Redactor(t.Context()).Hide(answer)
	assert.Equal(t, "platform-engineering runs ollama with [redacted]", answer)
}
