// Package anthropic calls Anthropic's Messages API, with prompt caching. It
// takes nothing from the process's environment.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
	"github.com/rigger-dev/rigger/runtime/internal/text"
)

const (
	// DefaultURL is used for an Endpoint that has none.
	DefaultURL = "https://api.anthropic.com"
	// DefaultMaxOutputTokens is sent for a model that sets none, since the API
	// demands a limit.
	DefaultMaxOutputTokens = 32000
)

// Config configures a Client.
type Config struct {
	// Endpoint's URL is the part before /v1/messages, with or without the /v1.
	Endpoint endpoint.Endpoint
}

// Client is an inference.Client for the Messages API.
type Client struct{ api wire.API }

// New returns a client. It does no I/O.
func New(config Config) (*Client, error) {
	api, err := wire.Locate(config.Endpoint, DefaultURL, "v1/messages")
	if err != nil {
		return nil, err
	}
	if root, ok := strings.CutSuffix(api.Base.Path, "/v1/"); ok {
		api.Base.Path = root + "/"
	}
	// Unlike a literal, sdk.NewClient reads keys, headers and a URL from the environment.
	client := &sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(api.Base.String()),
		option.WithHTTPClient(api.Endpoint.Client()),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
	}}
	api.Post = func(ctx context.Context, body []byte) (res *http.Response, err error) {
		err = client.Post(ctx, api.Path, body, &res)
		return res, err
	}
	api.Events = func(res *http.Response) iter.Seq2[[]byte, error] { return wire.Events(ssestream.NewDecoder(res)) }
	return &Client{api: api}, nil
}

// Complete makes one streamed call.
func (c *Client) Complete(ctx context.Context, req inference.Request) (inference.Reply, error) {
	extra, err := extrabody.Parse(req.Model.ExtraBody)
	if err != nil {
		return inference.Reply{}, wire.Reject(err)
	}
	// Our breakpoints could clash with a policy of the user's own.
	mark := &cacheControl{Type: "ephemeral"}
	if _, own := extra["cache_control"]; own {
		mark = nil
	}
	body := map[string]any{
		"model":      req.Model.Name,
		"messages":   messagesOf(req.Messages, mark),
		"max_tokens": cmp.Or(req.Model.MaxOutputTokens, DefaultMaxOutputTokens),
		"stream":     true,
	}
	if !text.Blank(req.System) {
		// This prefix, tools included, is shared by all agents of one Loop.
		body["system"] = []block{{Type: "text", Text: req.System, CacheControl: mark}}
	}
	if len(req.Tools) > 0 {
		body["tools"] = toolsOf(req.Tools)
	}
	if req.Model.Effort != "" {
		body["output_config"] = map[string]any{"effort": req.Model.Effort}
	}
	return c.api.Call(ctx, body, extra, &stream{text: wire.Text{OnText: req.OnText}})
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

func toolsOf(specs []inference.ToolSpec) []tool {
	tools := make([]tool, len(specs))
	for i, spec := range specs {
		tools[i] = tool{Name: spec.Name, Description: spec.Description, InputSchema: wire.Schema(spec.Schema)}
	}
	return tools
}
