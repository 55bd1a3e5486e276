package connect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

const localhost = "localhost"

type resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// guard decides where a tenant's connection may go. It answers with the
// addresses that it checked, so that a second lookup cannot change them.
type guard struct {
	domain   clusterDomain
	allowed  allowlist
	resolver resolver
	services *cache[*service]
	proxied  bool
}

func (g *guard) route(ctx context.Context, namespace, host string, port uint16) ([]target, error) {
	svc, err := g.ownService(ctx, namespace, host)
	if err == nil && svc != nil && svc.externalName != "" {
		// An alias grants nothing: what it names is judged as if the URL named it.
		host = svc.externalName
		svc, err = g.ownService(ctx, namespace, host)
	}
	switch {
	case err != nil:
		return nil, err
	case svc == nil:
		return g.routeHost(ctx, g.domain.qualify(normalize(host)), port)
	default:
		return g.routeService(svc, port)
	}
}

// ownService returns the Service of the namespace that a host names, or nil if
// the host lies elsewhere.
func (g *guard) ownService(ctx context.Context, namespace, host string) (*service, error) {
	host = g.domain.qualify(normalize(host))
	if _, err := netip.ParseAddr(host); err == nil || host == localhost {
		return nil, nil
	}
	name, rest, _ := strings.Cut(host, ".")
	if rest != "" && rest != namespace && rest != g.domain.qualify(namespace+".svc") {
		return nil, nil
	}
	svc, err := lookupService(ctx, g.services, namespace, name)
	// In a namespace called "dev", example.dev may well be a public name.
	if err == nil && svc == nil && rest != namespace {
		err = fmt.Errorf("found no Service %q in namespace %q; create it, or use a full host name", name, namespace)
	}
	return svc, err
}

func (g *guard) routeService(svc *service, port uint16) ([]target, error) {
	addrs, err := svc.addresses(port)
	if err != nil {
		return nil, err
	}
	return admit(fmt.Sprintf("Service %q", svc.name), addrs, func(addr netip.Addr) verdict {
		if svc.selectsPods && addr.IsGlobalUnicast() {
			return internal
		}
		// Without a selector, whoever made the Service chose its addresses.
		return g.judge(addr)
	})
}

func (g *guard) routeHost(ctx context.Context, host string, port uint16) ([]target, error) {
	named, inCluster := g.allowed.hasHost(host), g.domain.contains(host)
	addrs, err := g.resolve(ctx, host, port)
	switch {
	case named && g.proxied && !inCluster && (err != nil || isPublic(addrs[0].Addr())):
		// The operator trusts this name, so the proxy may see and resolve it.
		return byName(host, port, true), nil
	case err != nil && !named && (inCluster || strings.Count(host, ".") == 1):
		return nil, fmt.Errorf("%w (a Service of another namespace is written name.namespace.svc and needs --allow-egress)", err)
	case err != nil:
		return nil, err
	}
	return admit(host, addrs, func(addr netip.Addr) verdict {
		switch {
		case named || (inCluster && within(g.allowed.prefixes, addr)):
			return internal
		case inCluster:
			// Some clusters give their Services addresses from a public range.
			return refused
		default:
			return g.judge(addr)
		}
	})
}

type verdict int

const (
	refused verdict = iota
	internal
	public
)

// judge rules on an address that nothing else vouches for.
func (g *guard) judge(addr netip.Addr) verdict {
	switch {
	case isPublic(addr):
		return public
	case within(g.allowed.prefixes, addr):
		return internal
	default:
		return refused
	}
}

// resolve returns at least one address, or an error.
func (g *guard) resolve(ctx context.Context, host string, port uint16) ([]netip.AddrPort, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return withPort([]netip.Addr{addr}, port), nil
	}
	if host != localhost {
		// A rooted name skips the search path, by which a Service in some other
		// namespace could answer for a public name.
		host += "."
	}
	addrs, err := g.resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(addrs) == 0 {
		return nil, errors.New("found no address for " + host)
	}
	return withPort(addrs, port), nil
}

// admit keeps the permitted addresses, and refuses if there are none.
func admit(subject string, addrs []netip.AddrPort, judge func(netip.Addr) verdict) ([]target, error) {
	var targets []target
	for _, addr := range addrs {
		if v := judge(addr.Addr()); v != refused {
			targets = append(targets, target{address: addr.String(), public: v == public})
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%w: %s leads to %s, which is neither on the internet nor a Pod of this namespace; "+
			"an administrator can allow it with the operator's --allow-egress flag", endpoint.ErrRefused, subject, addrs[0].Addr())
	}
	return targets, nil
}
