package manifest

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/runtime/inference"
	"github.com/rigger-dev/rigger/runtime/inference/anthropic"
	"github.com/rigger-dev/rigger/runtime/inference/extrabody"
	"github.com/rigger-dev/rigger/runtime/inference/openai"
	"github.com/rigger-dev/rigger/runtime/loop"
)

const kindInvalidModel = string(loop.DefinitionInvalidModel)

// model is a checked Model, which may still lack what it inherits.
type model struct {
	parameters     inference.Model
	connection     v1alpha1.Connection
	maxTokensField v1alpha1.MaxTokensField
}

// anyModel stands in for a Rig's model that is unknown or broken, so that a Loop
// is blamed only for its own faults. It is part of every Loop's policy revision.
var anyModel = model{parameters: inference.Model{Name: "(inherited)"}}

// HasConnection reports whether a model sets any of its connection, and so
// inherits none of it.
func HasConnection(c v1alpha1.Connection) bool {
	return c.Provider != "" || c.BaseURL != "" || c.APIKeySecretRef != nil || len(c.Headers) > 0 || c.CASecretRef != nil
}

// model checks a Model as it is written, and fills in from base what it leaves out.
func (t *translator) model(path *field.Path, spec *v1alpha1.Model, base model) model {
	if spec == nil {
		return base
	}
	t.checkConnection(path, spec.Connection)
	m := model{t.parameters(path, spec), spec.Connection, spec.MaxTokensField}.inherit(base)
	if provider := m.provider(); spec.MaxTokensField != "" && provider != v1alpha1.ProviderOpenAI {
		t.invalid(kindInvalidModel, path.Child("maxTokensField"), "provider %s has no such choice; remove the field", provider)
	}
	return m
}

func (t *translator) checkConnection(path *field.Path, c v1alpha1.Connection) {
	if c.BaseURL != "" {
		t.checkURL(path.Child("baseURL"), c.BaseURL)
	}
	t.checkSecretRef(path.Child("apiKeySecretRef"), c.APIKeySecretRef)
	t.checkHeaders(path.Child("headers"), c.Headers)
	t.checkSecretRef(path.Child("caSecretRef"), c.CASecretRef)
}

func (t *translator) parameters(path *field.Path, spec *v1alpha1.Model) inference.Model {
	m := inference.Model{
		Name:            spec.Name,
		MaxOutputTokens: t.count(kindInvalidModel, path.Child("maxOutputTokens"), spec.MaxOutputTokens),
		Effort:          spec.Effort,
		ContextWindow:   t.count(kindInvalidModel, path.Child("contextWindow"), spec.ContextWindow),
		Timeout:         t.duration(path.Child("timeout"), spec.Timeout),
		ExtraBody:       t.object(kindInvalidModel, path.Child("extraBody"), spec.ExtraBody),
	}
	if err := extrabody.Check(m.ExtraBody); err != nil {
		t.invalid(kindInvalidModel, path.Child("extraBody"), "%v", err)
	}
	return m
}

// inherit takes the connection whole or not at all. It takes parameters only with
// the name, since they describe that model.
func (m model) inherit(base model) model {
	if !HasConnection(m.connection) {
		m.connection = base.connection
		m.maxTokensField = cmp.Or(m.maxTokensField, base.maxTokensField)
	}
	if own, inherited := &m.parameters, base.parameters; own.Name == "" {
		own.Name = inherited.Name
		own.MaxOutputTokens = cmp.Or(own.MaxOutputTokens, inherited.MaxOutputTokens)
		own.Effort = cmp.Or(own.Effort, inherited.Effort)
		own.ContextWindow = cmp.Or(own.ContextWindow, inherited.ContextWindow)
		own.Timeout = cmp.Or(own.Timeout, inherited.Timeout)
		if own.ExtraBody == nil {
			own.ExtraBody = inherited.ExtraBody
		}
	}
	return m
}

func (m model) named() bool { return m.parameters.Name != "" }

func (m model) provider() v1alpha1.Provider {
	return cmp.Or(m.connection.Provider, v1alpha1.ProviderOpenAI)
}

func (m model) endpoint() v1alpha1.Endpoint {
	c, url := m.connection, openai.DefaultURL
	if m.provider() == v1alpha1.ProviderAnthropic {
		url = anthropic.DefaultURL
	}
	return v1alpha1.Endpoint{URL: cmp.Or(c.BaseURL, url), TokenSecretRef: c.APIKeySecretRef, Headers: c.Headers, CASecretRef: c.CASecretRef}
}

// bind gives a model its client. The part names it in the fingerprint.
func (t *translator) bind(path *field.Path, part string, m model) inference.Binding {
	key := string(m.provider()) + " " + string(m.maxTokensField) + " " + address(m.endpoint())
	t.addresses[part] = key
	if t.clients[key] == nil {
		client, err := t.newClient(m)
		if err != nil {
			// A check has named the field, unless the value got past the schema.
			if len(t.problems) == 0 {
				t.invalid(kindInvalidModel, path, "%v", err)
			}
			return inference.Binding{Client: unusable{err}, Model: m.parameters}
		}
		t.clients[key] = client
	}
	return inference.Binding{Client: t.clients[key], Model: m.parameters}
}

func (a *assembly) newClient(m model) (inference.Client, error) {
	server := a.connect(m.endpoint())
	switch m.provider() {
	case v1alpha1.ProviderOpenAI:
		return openai.NewChat(openai.ChatConfig{Endpoint: server, MaxTokensField: openai.MaxTokensField(m.maxTokensField)})
	case v1alpha1.ProviderOpenAIResponses:
		return openai.NewResponses(openai.ResponsesConfig{Endpoint: server})
	case v1alpha1.ProviderAnthropic:
		return anthropic.New(anthropic.Config{Endpoint: server})
	default:
		return nil, fmt.Errorf("provider %q is unknown; use OpenAI, OpenAIResponses or Anthropic", m.provider())
	}
}

// unusable takes the place of a client that could not be made, so that the
// runtime goes on to check the rest.
type unusable struct{ err error }

func (u unusable) Complete(context.Context, inference.Request) (inference.Reply, error) {
	return inference.Reply{}, u.err
}
