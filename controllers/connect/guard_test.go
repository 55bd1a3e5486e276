package connect

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/rigger-dev/rigger/runtime/endpoint"
)

func TestOnlyTheInternetIsPublic(t *testing.T) {
	for _, addr := range []string{"93.184.216.34", "::ffff:93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"} {
		assert.True(t, isPublic(netip.MustParseAddr(addr)), addr)
	}
	for _, addr := range []string{
		"0.0.0.0", "0.1.2.3", "127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1",
		"192.0.0.1", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1", "fe80::1%eth0", "fec0::1", "fd00::1", "ff02::1", "2001::1", "2001:db8::1%eth0",
		"::ffff:127.0.0.1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::1",
	} {
		assert.False(t, isPublic(netip.MustParseAddr(addr)), addr)
	}
}

func guardedCluster() *cluster {
	alias := func(host string) corev1.ServiceSpec {
		return corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: host}
	}
	manual := func(clusterIP string) corev1.ServiceSpec {
		spec := podService(clusterIP)
		spec.Selector = nil
		return spec
	}
	behind := func(addr string) []discoveryv1.EndpointSlice {
		return []discoveryv1.EndpointSlice{{
			Ports: []discoveryv1.EndpointPort{{Name: new(""), Port: new(int32(8080))}},
			Endpoints: []discoveryv1.Endpoint{
				{Addresses: []string{"10.244.9.9"}, Conditions: discoveryv1.EndpointConditions{Ready: new(false)}},
				{Addresses: []string{addr}},
			},
		}}
	}
	return &cluster{
		services: map[string]corev1.ServiceSpec{
			"dev/tools":           podService("10.96.0.10"),
			"dev/headless":        podService("None"),
			"dev/headless-local":  podService("None"),
			"dev/empty":           podService("None"),
			"dev/manual-private":  manual("10.96.0.11"),
			"dev/manual-public":   manual("10.96.0.12"),
			"dev/manual-headless": manual("None"),
			"dev/to-public":       alias("api.example.com"),
			"dev/to-private":      alias("db.corp.example"),
			"dev/to-own":          alias("tools.dev.svc.cluster.local."),
			"dev/to-other":        alias("tools.prod.svc.cluster.local"),
			"dev/to-self":         alias("to-self"),
			"prod/tools":          podService("10.96.0.20"),
		},
		slices: map[string][]discoveryv1.EndpointSlice{
			"dev/headless":        behind("10.244.0.5"),
			"dev/headless-local":  behind("169.254.1.1"),
			"dev/manual-private":  behind("10.1.2.3"),
			"dev/manual-public":   behind("93.184.216.34"),
			"dev/manual-headless": behind("10.1.2.3"),
		},
	}
}

var names = map[string][]string{
	"localhost":                     {"127.0.0.1"},
	"api.example.com.":              {"93.184.216.34"},
	"example.dev.":                  {"93.184.216.35"},
	"mixed.example.com.":            {"10.1.2.3", "93.184.216.34"},
	"db.corp.example.":              {"::ffff:10.1.2.3"},
	"tools.prod.svc.cluster.local.": {"10.96.0.20"},
	"wide.prod.svc.cluster.local.":  {"34.118.224.5"},
}

func TestGuardDialsOnlyWhatItChecked(t *testing.T) {
	for _, tc := range []struct {
		address, allow string
		// dials is the one address dialled, and fails an error that may pass. With
		// neither, the address is refused.
		dials, fails string
	}{
		{address: "api.example.com:443", dials: "93.184.216.34:443"},
		{address: "mixed.example.com:443", dials: "93.184.216.34:443"},
		{address: "example.dev:443", dials: "93.184.216.35:443"},
		{address: "db.corp.example:80"},
		{address: "localhost:80"},
		{address: "127.0.0.1:80"},
		{address: "[::ffff:169.254.1.1]:80"},
		{address: "10.96.0.10:80"},

		{address: "tools:80", dials: "10.96.0.10:80"},
		{address: "Tools.dev:80", dials: "10.96.0.10:80"},
		{address: "tools.dev.svc:80", dials: "10.96.0.10:80"},
		{address: "tools.dev.svc.cluster.local.:80", dials: "10.96.0.10:80"},
		{address: "tools:10250", fails: "no TCP port 10250"},
		{address: "absent:80", fails: `no Service "absent" in namespace "dev"`},
		{address: "tools.prod:80", fails: "--allow-egress"},
		{address: "tools.prod.svc:80"},
		{address: "wide.prod.svc:80"},

		{address: "headless:8080", dials: "10.244.0.5:8080"},
		{address: "headless-local:8080"},
		{address: "empty:8080", fails: "no ready endpoint"},
		{address: "manual-private:80"},
		{address: "manual-headless:80"},
		{address: "manual-public:80", dials: "93.184.216.34:8080"},
		{address: "to-public:80", dials: "93.184.216.34:80"},
		{address: "to-own:80", dials: "10.96.0.10:80"},
		{address: "to-private:80"},
		{address: "to-other:80"},
		{address: "to-self:80", fails: "leads to another"},

		{address: "localhost:80", allow: "127.0.0.0/8", dials: "127.0.0.1:80"},
		{address: "10.1.2.3:80", allow: "10.1.2.3", dials: "10.1.2.3:80"},
		{address: "10.1.2.4:80", allow: "10.1.2.3"},
		{address: "manual-private:80", allow: "10.1.0.0/16", dials: "10.1.2.3:8080"},
		{address: "to-private:80", allow: "db.corp.example", dials: "10.1.2.3:80"},
		{address: "db.corp.example:80", allow: "*.Corp.example", dials: "10.1.2.3:80"},
		{address: "db.corp.example:80", allow: "corp.example"},
		{address: "db.corp.example:80", allow: "*.orp.example"},
		{address: "tools.prod.svc.cluster.local:80", allow: "*.prod.svc", dials: "10.96.0.20:80"},
		{address: "tools.prod.svc:80", allow: "10.96.0.0/12", dials: "10.96.0.20:80"},
	} {
		t.Run(tc.address+" "+tc.allow, func(t *testing.T) {
			opts := Options{Services: guardedCluster()}
			if tc.allow != "" {
				opts.AllowEgress = []string{tc.allow}
			}
			net := &network{names: names}
			_, err := net.connector(t, opts).pools.dialer.connect(t.Context(), "dev", tc.address)

			if tc.dials != "" {
				require.ErrorIs(t, err, errNoRoute)
				assert.Equal(t, []string{tc.dials}, net.dialled)
				return
			}
			assert.Empty(t, net.dialled)
			assert.Equal(t, tc.fails == "", errors.Is(err, endpoint.ErrRefused), err)
			if tc.fails == "" {
				tc.fails = "--allow-egress"
			}
			assert.ErrorContains(t, err, tc.fails)
		})
	}
}

func TestUnguardedLeavesHostsAlone(t *testing.T) {
	net := &network{}
	dialer := net.connector(t, Options{Unguarded: true}).pools.dialer
	addresses := []string{"tools:80", "10.1.2.3:80"}
	for _, address := range addresses {
		_, err := dialer.connect(t.Context(), "dev", address)
		require.ErrorIs(t, err, errNoRoute)
	}
	assert.Equal(t, addresses, net.dialled)
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, opts := range map[string]Options{
		`"10.0.0.0/33" must be a CIDR`: {AllowEgress: []string{"10.0.0.0/33"}},
		`"db:5432" must be`:            {AllowEgress: []string{"db:5432"}},
		`"" must be`:                   {AllowEgress: []string{""}},
		"the proxy must have the form": {Proxy: "socks5://proxy"},
		"found no PEM certificate":     {CABundle: []byte("text")},
	} {
		opts.Secrets, opts.Services = secretMap{}, &cluster{}
		_, err := New(opts)
		assert.ErrorContains(t, err, want)
	}
}
