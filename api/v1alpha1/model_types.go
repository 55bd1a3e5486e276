package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Model selects a model, its parameters and the connection to its provider.
type Model struct {
	// Name is the provider's name for the model, such as "gpt-5". Without one,
	// the name and every parameter left unset are inherited.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// MaxOutputTokens bounds each reply.
	MaxOutputTokens int32 `json:"maxOutputTokens,omitempty"`

	// MaxTokensField is the request field that carries maxOutputTokens, for the
	// OpenAI provider only. Servers differ in which one they accept.
	MaxTokensField MaxTokensField `json:"maxTokensField,omitempty"`

	// Effort is the provider's word for how hard to reason, such as "low".
	// +kubebuilder:validation:MaxLength=64
	Effort string `json:"effort,omitempty"`

	// ContextWindow is the model's window in tokens. History is compacted as it fills.
	ContextWindow int32 `json:"contextWindow,omitempty"`

	// Timeout bounds one attempt at a call, such as "90s". The default is 10m.
	Timeout Duration `json:"timeout,omitempty"`

	// ExtraBody holds fields to add to each request, such as temperature. At most 64 KiB.
	// +kubebuilder:pruning:PreserveUnknownFields
	ExtraBody *runtime.RawExtension `json:"extraBody,omitempty"`

	Connection `json:",inline"`
}

// Connection says how to reach a model provider. A model that sets none of it
// inherits it whole, so a key never meets a URL that it was not written beside.
type Connection struct {
	// Provider is the API to speak: OpenAI (Chat Completions and compatible
	// servers; the default), OpenAIResponses or Anthropic. A model that sets none
	// of provider, baseURL, apiKeySecretRef, headers and caSecretRef inherits them all.
	Provider Provider `json:"provider,omitempty"`

	// BaseURL is the root of the API. The default is the provider's own.
	// +kubebuilder:validation:MaxLength=2048
	BaseURL string `json:"baseURL,omitempty"`

	// APIKeySecretRef selects the API key. Without it, none is sent.
	APIKeySecretRef *SecretKeyRef `json:"apiKeySecretRef,omitempty"`

	// Headers are added to each request.
	// +kubebuilder:validation:MaxItems=32
	Headers []Header `json:"headers,omitempty"`

	// CASecretRef selects PEM certificates to trust for this server.
	CASecretRef *SecretKeyRef `json:"caSecretRef,omitempty"`
}

// Provider is a model API.
// +kubebuilder:validation:Enum=OpenAI;OpenAIResponses;Anthropic
type Provider string

// The providers. An empty Provider is ProviderOpenAI.
const (
	ProviderOpenAI          Provider = "OpenAI"
	ProviderOpenAIResponses Provider = "OpenAIResponses"
	ProviderAnthropic       Provider = "Anthropic"
)

// MaxTokensField is a Chat Completions request field that bounds the reply.
// +kubebuilder:validation:Enum=max_tokens;max_completion_tokens
type MaxTokensField string

// The fields that can bound a Chat Completions reply.
const (
	MaxTokens           MaxTokensField = "max_tokens"
	MaxCompletionTokens MaxTokensField = "max_completion_tokens"
)

// Endpoint says how to reach an MCP server or a remote agent.
type Endpoint struct {
	// URL is the server's http or https address. A bare host, as in
	// http://tools:8080/mcp, is a Service in this namespace.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url,omitempty"`

	// TokenSecretRef selects a bearer token to send.
	TokenSecretRef *SecretKeyRef `json:"tokenSecretRef,omitempty"`

	// Headers are added to each request.
	// +kubebuilder:validation:MaxItems=32
	Headers []Header `json:"headers,omitempty"`

	// CASecretRef selects PEM certificates to trust for this server.
	CASecretRef *SecretKeyRef `json:"caSecretRef,omitempty"`
}

// Header is an HTTP header, with either a value or a secretRef.
type Header struct {
	// Name is the header's name.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// Value is the header's value, in the clear.
	// +kubebuilder:validation:MaxLength=4096
	Value string `json:"value,omitempty"`

	// SecretRef selects the header's value.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// SecretKeyRef selects a key of a Secret in the same namespace. Whoever writes
// it, or edits the part that holds it, must be allowed to get that Secret.
type SecretKeyRef struct {
	// Name is the name of a Secret in this namespace.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// Key is the entry of the Secret's data to use.
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}
