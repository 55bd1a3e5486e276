package connect

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cluster is a client.Reader that can fail on demand and run under a fake clock.
type cluster struct {
	secrets  map[string]map[string][]byte
	services map[string]corev1.ServiceSpec
	slices   map[string][]discoveryv1.EndpointSlice
	fault    error
	gate     chan struct{}
	reads    atomic.Int32
}

func (c *cluster) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	c.reads.Add(1)
	if c.gate != nil {
		<-c.gate
	}
	if c.fault != nil {
		return c.fault
	}
	var found bool
	switch obj := obj.(type) {
	case *corev1.Secret:
		obj.Data, found = c.secrets[key.String()]
	case *corev1.Service:
		obj.Spec, found = c.services[key.String()]
	}
	if !found {
		return apierrors.NewNotFound(corev1.Resource("objects"), key.Name)
	}
	return nil
}

func (c *cluster) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	query := (&client.ListOptions{}).ApplyOptions(opts)
	name, _ := query.LabelSelector.RequiresExactMatch(discoveryv1.LabelServiceName)
	list.(*discoveryv1.EndpointSliceList).Items = c.slices[query.Namespace+"/"+name]
	return nil
}

// secretMap holds Secret values by namespace/name/key.
type secretMap map[string]string

func (m secretMap) Value(_ context.Context, namespace string, key SecretKey) ([]byte, error) {
	value, ok := m[namespace+"/"+key.Name+"/"+key.Key]
	if !ok {
		return nil, &MissingSecretError{Namespace: namespace, SecretKey: key}
	}
	return []byte(value), nil
}

var errNoRoute = errors.New("no route")

// network stands in for DNS and the dialer. It never opens the address that it is
// asked for: only the test's own server that routes maps it to, if any.
type network struct {
	names  map[string][]string
	routes map[string]net.Addr

	mu      sync.Mutex
	dialled []string
}

func (n *network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addrs, ok := n.names[host]; ok {
		return parseAddrs(addrs), nil
	}
	return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
}

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialled = append(n.dialled, address)
	if server, ok := n.routes[address]; ok {
		return net.Dial("tcp", server.String())
	}
	return nil, errNoRoute
}

func (n *network) connector(t *testing.T, opts Options) *Connector {
	if opts.Secrets == nil {
		opts.Secrets = secretMap{}
	}
	if opts.Services == nil {
		opts.Services = &cluster{}
	}
	c, err := newConnector(opts, n, n.dial)
	require.NoError(t, err)
	return c
}

func podService(clusterIP string) corev1.ServiceSpec {
	return corev1.ServiceSpec{
		Selector:   map[string]string{"app": "tools"},
		ClusterIPs: []string{clusterIP},
		Ports:      []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}},
	}
}
