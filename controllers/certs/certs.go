// Package certs gives the webhook server its certificate, and tells when the API
// server can trust it.
//
// The certificate is always read from a mounted Secret. Either the manager
// issues and renews it ([Keeper.Issue]), or something else does, such as
// cert-manager.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

const mountPollInterval = 100 * time.Millisecond

var errNotMounted = errors.New("the certificate is not mounted yet: after a first install the kubelet takes about a minute")

// Keeper holds the current certificate. Unlike the webhook server's own loader
// it waits for the files, which a first install does not have at once. Add it to
// the manager as a Runnable.
type Keeper struct {
	dir     string
	watcher atomic.Pointer[certwatcher.CertWatcher]
	// awaitedTrust, while set, checks what readiness still waits for.
	awaitedTrust atomic.Pointer[trust]
}

// NewKeeper returns a Keeper of the files tls.crt and tls.key in dir.
func NewKeeper(dir string) *Keeper {
	return &Keeper{dir: dir}
}

// Configure makes a server present the current certificate.
func (k *Keeper) Configure(config *tls.Config) {
	config.GetCertificate = k.certificate
}

// Start waits for the certificate, then follows its renewals until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	cert, key := filepath.Join(k.dir, corev1.TLSCertKey), filepath.Join(k.dir, corev1.TLSPrivateKeyKey)
	tick, logged := time.Tick(mountPollInterval), false
	for {
		watcher, err := certwatcher.New(cert, key)
		if err == nil {
			k.watcher.Store(watcher)
			return watcher.Start(ctx)
		}
		if !logged {
			logf.Log.WithName("certs").Info("Waiting for the certificate to be mounted", "cause", err.Error())
			logged = true
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// NeedLeaderElection is false, since every replica serves webhooks.
func (*Keeper) NeedLeaderElection() bool { return false }

// Ready is a readiness check. It passes once the certificate is loaded and, if
// the manager issues it, the API server has been given its authority.
func (k *Keeper) Ready(req *http.Request) error {
	cert, err := k.certificate(nil)
	if err != nil {
		return err
	}
	if trust := k.awaitedTrust.Load(); trust != nil {
		if err := trust.verify(req.Context(), cert.Leaf); err != nil {
			return err
		}
		// From here on, a slow API server must not take every replica out of service.
		k.awaitedTrust.Store(nil)
	}
	return nil
}

func (k *Keeper) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	watcher := k.watcher.Load()
	if watcher == nil {
		return nil, errNotMounted
	}
	return watcher.GetCertificate(hello)
}
