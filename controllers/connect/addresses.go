package connect

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	// globalIPv6 is all the IPv6 space that is given out for public use.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 addresses stand for the IPv4 address in their last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	// special lists what netip takes for global unicast, yet is not the internet.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved, and used for Pods
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// isPublic reports whether an address belongs to the internet.
func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		(addr.Is4() || globalIPv6.Contains(addr)) && !within(special, addr)
}

func within(prefixes []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// allowlist holds the destinations that the operator has opened.
type allowlist struct {
	prefixes []netip.Prefix
	// hosts are full names. One that starts with a dot covers all below it.
	hosts []string
}

func parseAllowlist(entries []string, domain clusterDomain) (allowlist, error) {
	var list allowlist
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		host := domain.qualify(normalize(entry))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			list.prefixes = append(list.prefixes, prefix)
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			list.prefixes = append(list.prefixes, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		} else if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) == 0 {
			list.hosts = append(list.hosts, strings.TrimPrefix(host, "*"))
		} else {
			return allowlist{}, fmt.Errorf("--allow-egress %q must be a CIDR, an address, a host or *.domain, with no scheme or port", entry)
		}
	}
	return list, nil
}

func (l allowlist) hasHost(host string) bool {
	return slices.ContainsFunc(l.hosts, func(allowed string) bool {
		return host == allowed || (allowed[0] == '.' && strings.HasSuffix(host, allowed))
	})
}

func normalize(host string) string {
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// clusterDomain is the DNS suffix of a cluster, such as cluster.local.
type clusterDomain string

// qualify completes a name that ends in .svc, as a Pod's search path would.
func (d clusterDomain) qualify(host string) string {
	if strings.HasSuffix(host, ".svc") {
		return host + "." + string(d)
	}
	return host
}

// contains reports whether a qualified name is that of a Service or a Pod.
func (d clusterDomain) contains(host string) bool {
	return strings.HasSuffix(host, ".svc."+string(d)) || strings.HasSuffix(host, ".pod."+string(d))
}
