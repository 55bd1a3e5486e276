package connect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=get
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list

// serviceAge is short since the Pods behind a headless Service come and go.
const serviceAge = 5 * time.Second

// service is what the guard knows of a Service. It comes from the API server,
// as DNS would not tell an own Service from an alias for any other address.
type service struct {
	name         string
	externalName string
	selectsPods  bool
	ports        []corev1.ServicePort
	// clusterIPs is empty for a headless Service.
	clusterIPs []netip.Addr
	// slices is read only where the cluster IP cannot be used or trusted.
	slices []discoveryv1.EndpointSlice
}

func newServices(reader client.Reader) *cache[*service] {
	return newCache(func(ctx context.Context, key client.ObjectKey) (*service, error) {
		var found corev1.Service
		if err := reader.Get(ctx, key, &found); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		svc := &service{
			name:        key.Name,
			selectsPods: len(found.Spec.Selector) > 0,
			ports:       found.Spec.Ports,
			clusterIPs:  parseAddrs(found.Spec.ClusterIPs),
		}
		if found.Spec.Type == corev1.ServiceTypeExternalName {
			svc.externalName = found.Spec.ExternalName
		} else if !svc.balanced() {
			var list discoveryv1.EndpointSliceList
			err := reader.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: key.Name})
			if err != nil {
				return nil, err
			}
			svc.slices = list.Items
		}
		return svc, nil
	})
}

// lookupService returns nil if there is no such Service.
func lookupService(ctx context.Context, services *cache[*service], namespace, name string) (*service, error) {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	svc, err := services.get(ctx, key, serviceAge)
	if err == nil && svc == nil {
		svc, err = services.get(ctx, key, absenceAge)
	}
	if err != nil {
		return nil, fmt.Errorf("read Service %q: %w", name, err)
	}
	return svc, nil
}

// balanced reports whether the cluster IP leads to Pods of the namespace.
func (s *service) balanced() bool { return s.selectsPods && len(s.clusterIPs) > 0 }

// addresses returns at least one address for a port, or an error.
func (s *service) addresses(port uint16) ([]netip.AddrPort, error) {
	if s.externalName != "" {
		return nil, fmt.Errorf("an ExternalName Service leads to another, %q; name the final host", s.name)
	}
	// Under IPVS, any other port of a cluster IP reaches the node itself.
	i := slices.IndexFunc(s.ports, func(p corev1.ServicePort) bool {
		return p.Port == int32(port) && p.Protocol == corev1.ProtocolTCP
	})
	if i < 0 && len(s.clusterIPs) > 0 {
		return nil, fmt.Errorf("found no TCP port %d on Service %q; put one of its ports in the URL", port, s.name)
	}
	if s.balanced() {
		return withPort(s.clusterIPs, port), nil
	}

	var addrs []netip.AddrPort
	for _, slice := range s.slices {
		if len(s.clusterIPs) == 0 {
			addrs = append(addrs, withPort(readyAddrs(slice), port)...)
		} else if mapped, ok := targetPort(slice, s.ports[i].Name); ok {
			addrs = append(addrs, withPort(readyAddrs(slice), mapped)...)
		}
	}
	if len(addrs) == 0 {
		return nil, fmt.Errorf("found no ready endpoint behind Service %q", s.name)
	}
	return addrs, nil
}

func targetPort(slice discoveryv1.EndpointSlice, name string) (uint16, bool) {
	for _, p := range slice.Ports {
		if p.Port != nil && p.Name != nil && *p.Name == name {
			return uint16(*p.Port), true
		}
	}
	return 0, false
}

func readyAddrs(slice discoveryv1.EndpointSlice) []netip.Addr {
	var addrs []netip.Addr
	for _, e := range slice.Endpoints {
		if e.Conditions.Ready == nil || *e.Conditions.Ready {
			addrs = append(addrs, parseAddrs(e.Addresses)...)
		}
	}
	return addrs
}

// parseAddrs skips what is no address, such as the cluster IP "None".
func parseAddrs(texts []string) []netip.Addr {
	var addrs []netip.Addr
	for _, text := range texts {
		if addr, err := netip.ParseAddr(text); err == nil {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

func withPort(addrs []netip.Addr, port uint16) []netip.AddrPort {
	joined := make([]netip.AddrPort, len(addrs))
	for i, addr := range addrs {
		joined[i] = netip.AddrPortFrom(addr.Unmap(), port)
	}
	return joined
}
