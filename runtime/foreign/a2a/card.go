package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"github.com/rigger-dev/rigger/runtime/endpoint"
	"github.com/rigger-dev/rigger/runtime/internal/bulk"
)

const (
	cardPath = "/.well-known/agent-card.json"
	// cardAge is how long a card is believed while calls succeed.
	cardAge = 5 * time.Minute
	// requestTimeout bounds the requests that wait for no work.
	requestTimeout = 30 * time.Second
)

// peer is a client for the interface that the agent's card names.
type peer struct {
	*a2aclient.Client
	streams bool
	expires time.Time
}

func (p *peer) task(ctx context.Context, id string) (*sdk.Task, error) {
	defer bulk.ReaderOf(ctx).Digested()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	task, err := p.GetTask(ctx, &sdk.GetTaskRequest{ID: sdk.TaskID(id), HistoryLength: new(1)})
	if err != nil {
		return nil, fmt.Errorf("read task %q: %w", id, err)
	}
	return task, nil
}

func (a *Agent) connect(ctx context.Context) (*peer, error) {
	if p := a.peer.Load(); p != nil && time.Now().Before(p.expires) {
		return p, nil
	}
	card, err := a.readCard(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the agent card: %w", err)
	}
	client, err := a2aclient.NewFromCard(ctx, card,
		a2aclient.WithDefaultsDisabled(),
		a2aclient.WithJSONRPCTransport(a.http),
		a2aclient.WithRESTTransport(a.http),
		a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: a.http}),
		a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: a.http}),
	)
	if err != nil {
		return nil, fmt.Errorf("%w: the agent must offer JSON-RPC or REST in A2A 1.0 or 0.3: %w", endpoint.ErrRefused, err)
	}
	p := &peer{Client: client, streams: card.Capabilities.Streaming, expires: time.Now().Add(cardAge)}
	a.peer.Store(p)
	return p, nil
}

// readCard returns the card with only its interfaces on the Endpoint's origin.
func (a *Agent) readCard(ctx context.Context) (*sdk.AgentCard, error) {
	location, err := cardURL(a.endpoint.URL)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", endpoint.ErrRefused, err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	card, err := a.findCard(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	if len(card.SupportedInterfaces) == 0 {
		return nil, fmt.Errorf("%w: %s names no interface", endpoint.ErrRefused, location)
	}
	first := card.SupportedInterfaces[0].URL
	card.SupportedInterfaces = slices.DeleteFunc(card.SupportedInterfaces, func(i *sdk.AgentInterface) bool {
		return !a.endpoint.Owns(i.URL)
	})
	if len(card.SupportedInterfaces) == 0 {
		return nil, fmt.Errorf("%w: it points to %.200q, which is not the origin of %s; use that address as the URL, or have the agent advertise this one",
			endpoint.ErrRefused, first, a.endpoint.URL)
	}
	return card, nil
}

// findCard also serves a URL that is the agent's interface, whose card then lies
// at the root. That card must name the URL, or it could be another agent's.
func (a *Agent) findCard(ctx context.Context, location string) (*sdk.AgentCard, error) {
	resolver := &agentcard.Resolver{Client: a.http, CardParser: parseCard}
	card, err := resolver.Resolve(ctx, location)
	if refusal, ok := errors.AsType[*agentcard.ErrStatusNotOK](err); !ok || refusal.StatusCode != http.StatusNotFound {
		return card, err
	}
	u, _ := url.Parse(location) // It has just been fetched.
	card, rootErr := resolver.Resolve(ctx, u.ResolveReference(&url.URL{Path: cardPath}).String())
	if rootErr != nil {
		return nil, rootErr
	}
	card.SupportedInterfaces = slices.DeleteFunc(card.SupportedInterfaces, func(i *sdk.AgentInterface) bool {
		return strings.TrimSuffix(i.URL, "/") != strings.TrimSuffix(a.endpoint.URL, "/")
	})
	if len(card.SupportedInterfaces) == 0 {
		return nil, fmt.Errorf("%w: %w", endpoint.ErrRefused, err)
	}
	return card, nil
}

// parseCard reads what a call needs from a card of either version. The SDK's
// parser for both refuses valid 0.3 cards, such as one that leaves its transport
// to the default.
func parseCard(body []byte) (*sdk.AgentCard, error) {
	type legacyInterface struct {
		URL       string
		Transport sdk.TransportProtocol
	}
	var card struct {
		Capabilities        struct{ Streaming bool }
		SupportedInterfaces []*sdk.AgentInterface

		URL                  string
		PreferredTransport   sdk.TransportProtocol
		AdditionalInterfaces []legacyInterface
	}
	if err := json.Unmarshal(body, &card); err != nil {
		return nil, fmt.Errorf("%w: %w", endpoint.ErrRefused, err)
	}
	if len(card.SupportedInterfaces) == 0 && card.URL != "" {
		preferred := legacyInterface{card.URL, cmp.Or(card.PreferredTransport, sdk.TransportProtocolJSONRPC)}
		for _, i := range slices.Insert(card.AdditionalInterfaces, 0, preferred) {
			card.SupportedInterfaces = append(card.SupportedInterfaces,
				&sdk.AgentInterface{URL: i.URL, ProtocolBinding: i.Transport, ProtocolVersion: a2av0.Version})
		}
	}
	return &sdk.AgentCard{
		Capabilities:        sdk.AgentCapabilities{Streaming: card.Capabilities.Streaming},
		SupportedInterfaces: card.SupportedInterfaces,
	}, nil
}

func cardURL(base string) (string, error) {
	// The SDK would read a file: URL from the local disk.
	if err := endpoint.ValidateURL(base); err != nil {
		return "", err
	}
	u, err := url.Parse(base)
	if err != nil || strings.HasSuffix(u.Path, ".json") {
		return base, err
	}
	return u.JoinPath(cardPath).String(), nil
}
