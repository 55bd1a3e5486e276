package devcluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const loopback = "127.0.0.1"

// route points the webhook Service at the balancer. With no cluster network, the
// API server can follow only an ExternalName, and takes the port from the webhook.
// It still checks the certificate against the Service's name.
func (o *Operator) route(ctx context.Context) error {
	var service corev1.Service
	err := o.patch(ctx, o.key("webhook-service"), &service, func() {
		service.Spec.Type, service.Spec.ExternalName = corev1.ServiceTypeExternalName, loopback
	})
	if err != nil {
		return err
	}
	if err := o.routeTranscripts(ctx); err != nil {
		return err
	}
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	return o.patch(ctx, o.key("validating-webhook-configuration"), &configuration, func() {
		for _, hook := range configuration.Webhooks {
			hook.ClientConfig.Service.Port = new(int32(port(o.balancer.listener)))
		}
	})
}

func (o *Operator) patch(ctx context.Context, key client.ObjectKey, object client.Object, change func()) error {
	if err := o.plane.Client.Get(ctx, key, object); err != nil {
		return fmt.Errorf("route the webhooks: %w", err)
	}
	patch := client.StrategicMergeFrom(object.DeepCopyObject().(client.Object))
	change()
	return o.plane.Client.Patch(ctx, object, patch, client.FieldOwner("devcluster"))
}

// balancer hands each connection to the next manager that is ready, and cuts it
// when that manager no longer is.
type balancer struct {
	listener net.Listener
	managers func() []*Manager
	running  sync.WaitGroup
}

func newBalancer(managers func() []*Manager) (*balancer, error) {
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener, managers: managers}
	b.running.Go(b.accept)
	return b, nil
}

func (b *balancer) close() error {
	defer b.running.Wait()
	return b.listener.Close()
}

func (b *balancer) accept() {
	for turn := 0; ; turn++ {
		conn, err := b.listener.Accept()
		if err != nil {
			return
		}
		var endpoints []*endpoint
		for _, m := range b.managers() {
			if e := m.endpoint(); e != nil {
				endpoints = append(endpoints, e)
			}
		}
		if len(endpoints) == 0 {
			_ = conn.Close()
			continue
		}
		b.running.Go(func() { endpoints[turn%len(endpoints)].forward(conn) })
	}
}

// endpoint is a manager's webhook server for one spell of readiness.
type endpoint struct {
	address string
	// ready ends with the spell.
	ready context.Context
}

func (e *endpoint) forward(caller net.Conn) {
	defer caller.Close()
	server, err := net.Dial("tcp", e.address)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, hangUp := context.WithCancel(e.ready)
	defer hangUp()
	pipe := func(to, from net.Conn) {
		defer hangUp()
		_, _ = io.Copy(to, from)
	}
	go pipe(server, caller)
	go pipe(caller, server)
	<-ctx.Done()
}

func listen() (net.Listener, error) {
	return net.Listen("tcp", net.JoinHostPort(loopback, "0"))
}

func port(listener net.Listener) int {
	return listener.Addr().(*net.TCPAddr).Port
}
