package certs

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const host = "webhook.system.svc"

func TestNotReadyUntilTheCertificateIsMounted(t *testing.T) {
	keeper := start(t)
	require.ErrorIs(t, ready(keeper), errNotMounted)
	mount(t, keeper)
	assert.NoError(t, ready(keeper))
}

func TestNotReadyUntilEveryWebhookTrustsTheCertificate(t *testing.T) {
	keeper := start(t)
	authority := mount(t, keeper)
	stranger, _, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	require.NoError(t, err)
	bundles := &caBundles{}
	keeper.awaitedTrust.Store(&trust{reader: bundles, host: host})

	for _, second := range [][]byte{nil, stranger} {
		bundles.pem = [][]byte{authority, second}
		assert.ErrorContains(t, ready(keeper), "does not trust the certificate")
	}
	bundles.pem = [][]byte{authority, authority}
	require.NoError(t, ready(keeper))

	bundles.pem = [][]byte{nil}
	assert.NoError(t, ready(keeper), "once ready, it no longer asks the API server")
}

func start(t *testing.T) *Keeper {
	keeper := NewKeeper(t.TempDir())
	stopped := make(chan error, 1)
	go func() { stopped <- keeper.Start(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return keeper
}

// mount writes a new certificate, waits until it is loaded, and returns its chain.
func mount(t *testing.T, keeper *Keeper) []byte {
	cert, key, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(keeper.dir, "tls.crt"), cert, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(keeper.dir, "tls.key"), key, 0o600))
	require.Eventually(t, func() bool { return keeper.watcher.Load() != nil }, time.Minute, 10*time.Millisecond)
	return cert
}

func ready(keeper *Keeper) error {
	return keeper.Ready(httptest.NewRequest(http.MethodGet, "/readyz", nil))
}

// caBundles reads a webhook configuration that has a webhook for each bundle.
type caBundles struct {
	client.Reader
	pem [][]byte
}

func (b *caBundles) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	configuration := into.(*admissionregistrationv1.ValidatingWebhookConfiguration)
	configuration.Webhooks = make([]admissionregistrationv1.ValidatingWebhook, len(b.pem))
	for i, bundle := range b.pem {
		configuration.Webhooks[i].ClientConfig.CABundle = bundle
	}
	return nil
}
