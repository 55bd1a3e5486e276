// Package openai calls OpenAI's Chat Completions and Responses APIs, and the
// servers that are compatible with them, such as Azure OpenAI, Gemini, Ollama
// and vLLM. It takes nothing from the process's environment.
package openai

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/internal/wire"
)

// DefaultURL is used for an Endpoint that has none.
const DefaultURL = "https://api.openai.com/v1"

func connect(e endpoint.Endpoint, path string) (wire.API, error) {
	api, err := wire.Locate(e, DefaultURL, path)
	if err != nil {
		return api, err
	}
	// Unlike a literal, sdk.NewClient reads keys, headers and a URL from the environment.
	client := &sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(api.Base.String()),
		option.WithHTTPClient(api.Endpoint.Client()),
		option.WithMaxRetries(0),
	}}
	api.Post = func(ctx context.Context, body []byte) (res *http.Response, err error) {
		err = client.Post(ctx, api.Path, body, &res)
		return res, err
	}
	api.Events = func(res *http.Response) iter.Seq2[[]byte, error] { return wire.Events(ssestream.NewDecoder(res)) }
	return api, nil
}

// function describes a tool to either API.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

func functionOf(spec inference.ToolSpec) function {
	return function{Name: spec.Name, Description: spec.Description, Parameters: wire.Schema(spec.Schema)}
}

// present reports whether a field was sent with a value.
func present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }
