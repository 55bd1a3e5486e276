package e2e

import (
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const webhookHost = "rigger-webhook-service.rigger-system.svc"

var (
	certificateKey = client.ObjectKey{Namespace: systemNamespace, Name: "rigger-webhook-cert"}
	webhooksKey    = client.ObjectKey{Name: "rigger-validating-webhook-configuration"}
)

func TestCertificateNearItsEndIsRenewedWithoutARestart(t *testing.T) {
	secret := certificateSecret(t)
	authority, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
	require.NoError(t, err)
	secret.Data["tls.crt"], secret.Data["tls.key"] = issue(t, authority, 24*time.Hour)
	require.NoError(t, cluster.Client.Update(t.Context(), secret))

	renewed := awaitNewCertificate(t, secret)
	assert.Equal(t, secret.Data["ca.crt"], renewed.Data["ca.crt"], "the authority need not change")
}

func TestEmptiedSecretGetsANewAuthority(t *testing.T) {
	old := certificateSecret(t)
	emptied := old.DeepCopy()
	emptied.Data = nil
	require.NoError(t, cluster.Client.Update(t.Context(), emptied))

	assert.NotEqual(t, old.Data["ca.crt"], awaitNewCertificate(t, old).Data["ca.crt"])
}

func TestRemovedCABundleIsPutBack(t *testing.T) {
	require.NoError(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		configuration := webhookConfiguration(t)
		for i := range configuration.Webhooks {
			configuration.Webhooks[i].ClientConfig.CABundle = nil
		}
		return cluster.Client.Update(t.Context(), configuration)
	}))
	awaitServed(t, certificateSecret(t))
}

func issue(t *testing.T, authority tls.Certificate, lifetime time.Duration) (cert, key []byte) {
	t.Helper()
	issuer := rotator.CertRotator{DNSName: webhookHost, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	pair := &rotator.KeyPairArtifacts{Cert: authority.Leaf, Key: authority.PrivateKey.(*rsa.PrivateKey)}
	cert, key, err := issuer.CreateCertPEM(pair, time.Now().Add(-time.Hour), time.Now().Add(lifetime))
	require.NoError(t, err)
	return cert, key
}

// awaitNewCertificate returns the Secret once its certificate is replaced and in use.
func awaitNewCertificate(t *testing.T, old *corev1.Secret) (secret *corev1.Secret) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		secret = certificateSecret(t)
		require.NotEmpty(t, secret.Data["tls.crt"])
		require.NotEqual(t, old.Data["tls.crt"], secret.Data["tls.crt"])
	}, patience, tick)
	awaitServed(t, secret)
	return secret
}

// awaitServed waits until every webhook's caBundle accepts the Secret's
// certificate on a new connection, and the API server gets through.
func awaitServed(t *testing.T, secret *corev1.Secret) {
	t.Helper()
	want, _ := pem.Decode(secret.Data["tls.crt"])
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		for _, hook := range webhookConfiguration(t).Webhooks {
			roots := x509.NewCertPool()
			require.True(t, roots.AppendCertsFromPEM(hook.ClientConfig.CABundle))
			conn, err := tls.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", *hook.ClientConfig.Service.Port), &tls.Config{RootCAs: roots, ServerName: webhookHost})
			require.NoError(t, err)
			served := conn.ConnectionState().PeerCertificates[0].Raw
			require.NoError(t, conn.Close())
			require.Equal(t, want.Bytes, served)
		}
	}, patience, tick)
	require.NoError(t, cluster.AwaitWebhooks(t.Context()))
}

func certificateSecret(t require.TestingT) *corev1.Secret {
	var secret corev1.Secret
	require.NoError(t, cluster.Client.Get(context.Background(), certificateKey, &secret))
	return &secret
}

func webhookConfiguration(t require.TestingT) *admissionregistrationv1.ValidatingWebhookConfiguration {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	require.NoError(t, cluster.Client.Get(context.Background(), webhooksKey, &configuration))
	require.NotEmpty(t, configuration.Webhooks)
	return &configuration
}
