package conformance

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

const (
	rejected  = inference.Rejected
	transient = inference.Transient
	overflow  = inference.ContextOverflow
)

func answers(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFailuresAreClassifiedAndNeverRetried(t *testing.T) {
	const page = "<!DOCTYPE html><html><body><h1>Oops</h1></body></html>"
	cases := map[string]struct {
		answer http.Handler
		kind   inference.ErrorKind
		wait   time.Duration
		says   string
	}{
		"bad key": {answers(401, `{"error":{"message":"Incorrect key `+key+`.","code":"invalid_api_key"}}`),
			rejected, 0, "; check the API key"},
		"unknown model":   {answers(404, `{"error":"model 'm' not found"}`), rejected, 0, "model 'm' not found; check baseURL"},
		"detail":          {answers(422, `{"detail":"bad field"}`), rejected, 0, ": bad field"},
		"no credit":       {answers(429, `{"error":{"message":"Pay.","code":"insufficient_quota"}}`), rejected, 0, "Pay."},
		"wrong API":       {answers(400, `{"error":{"message":"Use /v1/responses instead."}}`), rejected, 0, "OpenAIResponses"},
		"wrong field":     {answers(400, `{"error":{"message":"Use 'max_completion_tokens'."}}`), rejected, 0, "maxTokensField"},
		"redirect":        {answers(307, "", "Location", "/elsewhere"), rejected, 0, "redirect"},
		"web page":        {answers(200, page), rejected, 0, "check baseURL"},
		"other JSON":      {answers(200, `{"status":"ok"}`), rejected, 0, "check baseURL"},
		"error as a 200":  {answers(200, `{"type":"error","error":{"code":503,"message":"Busy."}}`), transient, 0, "Busy."},
		"empty 200":       {answers(200, ""), transient, 0, "ended before"},
		"proxy's page":    {answers(502, page), transient, 0, "HTTP 502 Bad Gateway"},
		"overloaded":      {answers(529, `{"type":"error","error":{"message":"Overloaded"}}`), transient, 0, "HTTP 529: Overloaded"},
		"long and dirty":  {answers(500, "\x1b[2J\xff"+strings.Repeat("word\n", 1<<16)), transient, 0, "word word"},
		"wait in seconds": {answers(429, "", "Retry-After", "7"), transient, 7 * time.Second, "429"},
		"wait in ms":      {answers(429, "", "Retry-After", "1", "Retry-After-Ms", "250"), transient, 250 * time.Millisecond, "429"},
		"absurd wait":     {answers(503, "", "Retry-After", "1e300"), transient, 24 * time.Hour, "503"},
		"negative wait":   {answers(503, "", "Retry-After", "-3"), transient, 0, "503"},
		"Gemini's wait": {answers(429, `[{"error":{"code":429,"message":"Quota.","details":[{},{"retryDelay":"34s"}]}}]`),
			transient, 34 * time.Second, "Quota."},
		"OpenAI's overflow": {answers(400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`), overflow, 0, "Too much."},
		"Anthropic's overflow": {answers(400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`),
			overflow, 0, "too long"},
		"vLLM's overflow": {answers(400, `{"object":"error","message":"This model's maximum context length is 8 tokens.","code":400}`),
			overflow, 0, "8 tokens"},
		"Gemini's overflow": {answers(400, `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`),
			overflow, 0, "token count"},
		"body too large": {answers(413, page), overflow, 0, "413"},
	}
	forEachProvider(t, func(t *testing.T, p provider) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				server := &spy{Handler: c.answer}
				err := failure(t, p.serve(t, server), ask(), c.kind)
				assert.Equal(t, c.wait, err.RetryAfter)
				assert.ErrorContains(t, err, c.says)
				assert.Regexp(t, `^127\.0\.0\.1:\d+: [^\n\x1b<]{1,500}$`, err.Error())
				assert.NotContains(t, err.Error(), key)
				count, _ := server.seen()
				assert.Equal(t, 1, count)
			})
		}
	})
}

func TestRetryAfterMayBeADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)
		client := chat.at(t, endpoint.Endpoint{Transport: inMemory{answers(429, "", "Retry-After", date)}})
		assert.Equal(t, time.Minute, failure(t, client, ask(), transient).RetryAfter)
	})
}

func TestScriptedFailuresKeepTheirMeaningOverHTTP(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		for _, want := range []inference.Error{{Kind: rejected}, {Kind: overflow}, {Kind: transient}, {Kind: transient, RetryAfter: time.Millisecond}} {
			want.Err = errors.New("as scripted")
			model := scripted.New(func(context.Context, scripted.Request) (inference.Reply, error) { return inference.Reply{}, &want })
			got := failure(t, p.serve(t, model), ask(), want.Kind)
			assert.Equal(t, want.RetryAfter, got.RetryAfter)
			assert.ErrorContains(t, got, "as scripted")
		}
		locked := scripted.New(scripted.Says("hi"), scripted.WithKey("another"))
		assert.ErrorContains(t, failure(t, p.serve(t, locked), ask(), rejected), "401")
		unanswered := ask(assistant("", call("a", "t", "{}")), user("Well?"))
		assert.ErrorContains(t, failure(t, p.serve(t, replies(inference.Reply{})), unanswered, rejected), `"a"`)
	})
}

func TestBadStreamsAreNoReply(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		dies := func(w http.ResponseWriter, r *http.Request) {
			streams(p.opening)(w, r)
			panic(http.ErrAbortHandler)
		}
		for says, c := range map[string]struct {
			answer http.HandlerFunc
			kind   inference.ErrorKind
		}{
			"ended before":      {streams(p.opening), transient},
			"the stream broke":  {dies, transient},
			"malformed":         {streams(p.opening + events(`{"cut`) + p.closing), transient},
			"busy":              {streams(p.opening + p.overloaded + p.closing), transient},
			"the model refused": {streams(p.opening + p.refusal), rejected},
		} {
			err := failure(t, p.serve(t, c.answer), ask(), c.kind)
			assert.ErrorContains(t, err, says)
			assert.NotContains(t, err.Error(), key)
		}
	})
}

func TestStreamsAreReadAsServersWriteThem(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		whole := p.opening + p.closing
		for name, answer := range map[string]http.HandlerFunc{
			"CRLF":        streams(strings.ReplaceAll(whole, "\n", "\r\n")),
			"keep-alives": streams(": ping\n\nevent: ping\n\ndata:\n\n" + whole),
			"mislabelled": answers(200, whole, "Content-Type", "application/json"),
			"held open": func(w http.ResponseWriter, r *http.Request) {
				streams(whole)(w, r)
				<-r.Context().Done()
			},
		} {
			assert.Equal(t, "Hel", complete(t, p.serve(t, answer), ask()).Message.Text, name)
		}
	})
}

func TestEndlessStreamIsCutOff(t *testing.T) {
	filler := strings.Repeat(": "+strings.Repeat("x", 1<<10)+"\n", 1<<10)
	forEachProvider(t, func(t *testing.T, p provider) {
		client := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			streams(p.opening)(w, r)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, filler)
			}
		}))
		assert.ErrorIs(t, failure(t, client, ask(), rejected), endpoint.ErrRefused)
	})
}

func TestFloodOfPartsIsRefused(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		flood := streams(strings.Repeat(p.part, wire.MaxParts+1) + p.closing)
		assert.ErrorContains(t, failure(t, p.serve(t, flood), ask(), rejected), "more than 16384")
	})
	inOneEvent := streams(callPieces(strings.Repeat("{},", wire.MaxParts)+"{}") + chat.closing)
	assert.ErrorContains(t, failure(t, chat.serve(t, inOneEvent), ask(), rejected), "more than 16384")
}

func TestHungServerEndsWithTheContext(t *testing.T) {
	forEachProvider(t, func(t *testing.T, p provider) {
		client := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			streams(p.opening)(w, r)
			<-r.Context().Done()
		}))
		ctx, cancel := context.WithCancel(t.Context())
		req := ask()
		req.OnText = func(string) { cancel() }
		_, err := client.Complete(ctx, req)
		assert.Equal(t, context.Canceled, err)

		silent := p.serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}))
		ctx, cancel = context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err = silent.Complete(ctx, ask())
		var failed *inference.Error
		require.ErrorAs(t, err, &failed)
		assert.Equal(t, transient, failed.Kind)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestConnectionFailuresSayWhatToMend(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	hangsUp := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))

	forEachProvider(t, func(t *testing.T, p provider) {
		at := func(url string) inference.Client { return p.at(t, endpoint.Endpoint{URL: url}) }
		assert.ErrorContains(t, failure(t, at(untrusted.URL), ask(), rejected), "caSecretRef")
		assert.ErrorContains(t, failure(t, at(strings.Replace(hangsUp, "http", "https", 1)), ask(), rejected), "scheme")
		assert.NotContains(t, failure(t, at(hangsUp+"?key=hush"), ask(), transient).Error(), "hush")

		missing := errors.New("no such Secret")
		keyless := p.at(t, endpoint.Endpoint{URL: hangsUp, Token: func(context.Context) (string, error) { return "", missing }})
		assert.ErrorIs(t, failure(t, keyless, ask(), transient), missing)
	})
}
