// Package transcripttest lets an envtest control plane serve the transcript API.
package transcripttest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// FrontProxyName is the one name that a front proxy's certificate may have.
const FrontProxyName = "front-proxy-client"

const (
	pollInterval = 50 * time.Millisecond
	patience     = 2 * time.Minute
)

// EnableAggregation gives an API server that has not started a front proxy, as
// kubeadm does. It keeps the proxy's certificate in dir.
func EnableAggregation(server *envtest.APIServer, dir string) error {
	cert, key, err := NewCertificate(FrontProxyName)
	if err != nil {
		return err
	}
	certFile, keyFile := filepath.Join(dir, "front-proxy.crt"), filepath.Join(dir, "front-proxy.key")
	server.Configure().
		Set("proxy-client-cert-file", certFile).
		Set("proxy-client-key-file", keyFile).
		Set("requestheader-client-ca-file", certFile).
		Set("requestheader-allowed-names", FrontProxyName).
		Set("requestheader-username-headers", "X-Remote-User").
		Set("requestheader-group-headers", "X-Remote-Group").
		Set("requestheader-extra-headers-prefix", "X-Remote-Extra-")
	return errors.Join(certutil.WriteCert(certFile, cert), keyutil.WriteKey(keyFile, key))
}

// NewCertificate returns, as PEM, a certificate that is its own authority.
func NewCertificate(name string) (cert, key []byte, err error) {
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	signed, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, signer)
	if err != nil {
		return nil, nil, err
	}
	if cert, err = certutil.EncodeCertificates(signed); err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(signer)
	return cert, key, err
}

// APIService returns an object that names the API's registration, and no more.
func APIService() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": transcript.APIService},
	}}
}

// Await returns once the API server passes requests on to the operator. The
// config must be an administrator's.
func Await(ctx context.Context, config *rest.Config, admin client.Writer) error {
	apis, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		if last = apis.RESTClient().Get().AbsPath(transcript.Path).Do(ctx).Error(); last == nil {
			return true, nil
		}
		// With no endpoints to watch, the API server would back off for up to 30 seconds.
		nudge := fmt.Appendf(nil, `{"metadata":{"annotations":{"rigger.dev/probed":"%d"}}}`, time.Now().UnixNano())
		return false, admin.Patch(ctx, APIService(), client.RawPatch(types.MergePatchType, nudge), client.FieldOwner("transcripttest"))
	})
	if err != nil {
		return fmt.Errorf("wait for the transcript API: %w", errors.Join(err, last))
	}
	return nil
}
