package endpoint_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

const token = "sk-live/0123+456789"

func serve(t *testing.T, handler http.HandlerFunc) endpoint.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return endpoint.Endpoint{URL: server.URL, Token: endpoint.StaticToken(token)}
}

func get(client *http.Client, target string) (string, error) {
	resp, err := client.Get(target)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestCredentialsAreReadForEachRequestAndTrimmed(t *testing.T) {
	e := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Values("Authorization"), r.Header.Values("X-Team"))
	})
	var current string
	e.Token = func(context.Context) (string, error) { return current, nil }
	e.Header = func(context.Context) (http.Header, error) { return http.Header{"x-team": {"ops\n"}}, nil }
	client := e.Client()

	for saved, want := range map[string]string{"one\n": "[Bearer one] [ops]", "\ufefftwo\r\n": "[Bearer two] [ops]", "": "[] [ops]"} {
		current = saved
		got, err := get(client, e.URL)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}

	current = "first-line\nsecond-line"
	_, err := get(client, e.URL)
	require.ErrorIs(t, err, endpoint.ErrRefused)
	assert.NotContains(t, err.Error(), "first-line")
}

func TestOtherOriginsAndRedirectsAreRefused(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") })
	e := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+"/new?signature=abc", http.StatusTemporaryRedirect)
	})

	_, err := get(e.Client(), other.URL)
	require.ErrorIs(t, err, endpoint.ErrRefused)
	assert.ErrorIs(t, err, endpoint.ErrNotSent)

	_, err = get(e.Client(), e.URL)
	require.ErrorIs(t, err, endpoint.ErrRefused)
	assert.ErrorContains(t, err, `redirects (HTTP 307) to "`+other.URL+`/new"`)
}

func TestOriginIsSchemeHostAndPort(t *testing.T) {
	e := endpoint.Endpoint{URL: "https://api.example/v1"}
	assert.True(t, e.Owns("https://API.example:443/other"))
	for _, other := range []string{"http://api.example", "https://api.example:8443", "https://api.example.org", "https://api.example@other.example", ""} {
		assert.False(t, e.Owns(other), other)
	}
}

func TestResponsesAreBounded(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for name, tc := range map[string]struct {
		method, accept, contentType, chunk string
		limitMiB                           int64 // Zero is none.
	}{
		"body":                       {"POST", "", "application/json", megabyte, 16},
		"one event":                  {"GET", "text/event-stream", "text/event-stream", "data: " + megabyte + "\r\n", 16},
		"stream of one answer":       {"POST", "text/event-stream", "text/event-stream", "data: " + megabyte + "\n\n", 64},
		"stream that was not wanted": {"GET", "", "text/event-stream", "data: " + megabyte + "\n\n", 64},
		"subscription":               {"GET", "text/event-stream", "text/event-stream", "data: " + megabyte + "\r\n\r\n", 0},
	} {
		t.Run(name, func(t *testing.T) {
			e := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", tc.contentType)
				for range 100 {
					if _, err := io.WriteString(w, tc.chunk); err != nil {
						return
					}
				}
			})
			req, err := http.NewRequest(tc.method, e.URL, nil)
			require.NoError(t, err)
			req.Header.Set("Accept", tc.accept)
			resp, err := e.Client().Do(req)
			require.NoError(t, err)
			defer resp.Body.Close()

			n, err := io.Copy(io.Discard, resp.Body)
			if tc.limitMiB == 0 {
				require.NoError(t, err)
				assert.EqualValues(t, 100*len(tc.chunk), n)
				return
			}
			require.ErrorIs(t, err, endpoint.ErrRefused)
			assert.ErrorContains(t, err, fmt.Sprintf("larger than %d MiB", tc.limitMiB))
			assert.LessOrEqual(t, n, tc.limitMiB<<20)
		})
	}
}

func TestEchoedCredentialsAreRedacted(t *testing.T) {
	var echo string
	e := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, echo, http.StatusUnauthorized) })
	e.Header = func(context.Context) (http.Header, error) { return http.Header{"Api-Key": {"header-0123"}}, nil }

	for _, secret := range []string{token, "Bearer " + token, url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`), "header-0123"} {
		echo = "bad key " + secret + "."
		body, err := get(e.Client(), e.URL)
		require.NoError(t, err)
		assert.Equal(t, "bad key [redacted].\n", body)
	}

	echo = strings.Repeat(" ", 64<<10-12) + token + strings.Repeat(" ", 1<<20)
	body, err := get(e.Client(), e.URL)
	require.NoError(t, err)
	assert.Empty(t, strings.TrimSpace(body), "a secret that the cut split")
	assert.LessOrEqual(t, len(body), 64<<10)

	err = e.RedactError(t.Context(), fmt.Errorf("%s: %w", token, io.EOF))
	assert.EqualError(t, err, "[redacted]: EOF")
	assert.ErrorIs(t, err, io.EOF)
	assert.Len(t, e.RedactError(t.Context(), errors.New(echo)).Error(), 4096)
}

func TestNotSentMarksOnlyRequestsThatNeverLeft(t *testing.T) {
	e := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := get(e.Client(), e.URL)
	require.Error(t, err)
	assert.NotErrorIs(t, err, endpoint.ErrNotSent)

	down := endpoint.NewTransport()
	down.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no route") }
	e.Transport = down
	_, err = get(e.Client(), e.URL)
	assert.ErrorIs(t, err, endpoint.ErrNotSent)
	assert.NotErrorIs(t, err, endpoint.ErrRefused)
}

func TestConnectionsOutliveABurst(t *testing.T) {
	const calls = 300
	var arrived sync.WaitGroup
	var peers sync.Map
	var connections atomic.Int32
	e := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if _, known := peers.LoadOrStore(r.RemoteAddr, true); !known {
			connections.Add(1)
		}
		arrived.Done()
		arrived.Wait()
	})
	for range 2 {
		arrived.Add(calls)
		var done sync.WaitGroup
		for range calls {
			done.Go(func() {
				_, err := get(e.Client(), e.URL)
				assert.NoError(t, err)
			})
		}
		done.Wait()
	}
	assert.EqualValues(t, calls, connections.Load())
}

func TestValidation(t *testing.T) {
	for _, good := range []string{"http://tools:8080/mcp", "https://[2001:db8::1]/v1?api-version=1"} {
		assert.NoError(t, endpoint.ValidateURL(good))
	}
	for _, bad := range []string{"", "tools:8080", "file:///etc/hosts", "http://", "http://h:0", "http://h:70000", "https://me:hunter2@h", "https://me:hunter2@h\n"} {
		err := endpoint.ValidateURL(bad)
		require.Error(t, err, bad)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	assert.NoError(t, endpoint.ValidateHeader("X-Team", "ops\n"))
	assert.ErrorContains(t, endpoint.ValidateHeader("X Team", ""), "not a valid header name")
	assert.ErrorContains(t, endpoint.ValidateHeader("host", ""), "cannot be set")
	assert.ErrorContains(t, endpoint.ValidateHeader("X-Team", "a\r\nb"), "one line")
}
