package transcripts_test

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
)

func mayGet(resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{transcript.Group}, Resources: resources}
}

func TestEachPartTakesItsOwnRightInTheNamespace(t *testing.T) {
	t.Parallel()
	f, elsewhere := newFixture(t), newFixture(t)
	f.start("")
	elsewhere.start("")
	f.ClientAs("reader", mayGet("transcripts", "transcripts/answer"))
	reader := newClient(t, func(c *rest.Config) { c.Impersonate.UserName = "reader" })

	_, err := reader.Get(f.ctx, f.key())
	require.NoError(t, err)
	_, err = reader.Answer(f.ctx, f.key(), "")
	require.NoError(t, err)
	_, err = collect(reader.Records(f.ctx, f.key(), transcript.Query{Follow: true}))
	assert.True(t, apierrors.IsForbidden(err), err)
	_, err = reader.Get(f.ctx, elsewhere.key())
	assert.True(t, apierrors.IsForbidden(err), err)
}

func TestOnlyTheFrontProxyIsBelieved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.start("")
	f.ClientAs("viewer", mayGet("transcripts"))
	proxy, proxyAuthority := newCertificate(t, transcripttest.FrontProxyName)
	misnamed, misnamedAuthority := newCertificate(t, "someone-else")
	administrator, err := tls.X509KeyPair(cluster.Config.CertData, cluster.Config.KeyData)
	require.NoError(t, err)

	for name, certificates := range map[string][]tls.Certificate{"none": nil, "an unknown authority's": {proxy}, "a cluster user's": {administrator}} {
		for _, path := range []string{f.path(""), f.path("/log"), f.path("/answer"), transcript.Path} {
			assert.Equal(t, http.StatusUnauthorized, f.callDirectly(t, path, "viewer", certificates...), "%s with certificate: %s", path, name)
		}
	}

	// The API server keeps the authorities that others add, as in a rotation.
	var trusted corev1.ConfigMap
	require.NoError(t, cluster.Client.Get(f.ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}, &trusted))
	original := maps.Clone(trusted.Data)
	trusted.Data["requestheader-client-ca-file"] += proxyAuthority + misnamedAuthority
	require.NoError(t, cluster.Client.Update(f.ctx, &trusted))
	f.awaitStatus(http.StatusOK, proxy)

	assert.Equal(t, http.StatusUnauthorized, f.callDirectly(t, f.path(""), "viewer", misnamed))
	assert.Equal(t, http.StatusUnauthorized, f.callDirectly(t, f.path(""), "", proxy))
	// The operator does not rely on the API server to have authorised the user.
	assert.Equal(t, http.StatusForbidden, f.callDirectly(t, f.path(""), "stranger", proxy))
	assert.Equal(t, http.StatusForbidden, f.callDirectly(t, f.path("-missing"), "stranger", proxy))
	assert.Equal(t, http.StatusForbidden, f.callDirectly(t, f.path("/log"), "viewer", proxy))

	trusted.Data = original
	require.NoError(t, cluster.Client.Update(f.ctx, &trusted))
	f.awaitStatus(http.StatusUnauthorized, proxy)
}

func newCertificate(t *testing.T, name string) (_ tls.Certificate, authority string) {
	cert, key, err := transcripttest.NewCertificate(name)
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(cert, key)
	require.NoError(t, err)
	return pair, string(cert)
}

func (f *fixture) awaitStatus(want int, certificate tls.Certificate) {
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		assert.Equal(t, want, f.callDirectly(t, f.path(""), "viewer", certificate))
	}, patience, 10*time.Millisecond)
}

// callDirectly claims to be a user at the operator's own port, and returns the status.
func (f *fixture) callDirectly(t require.TestingT, path, user string, certificates ...tls.Certificate) int {
	api := transcripttest.APIService()
	require.NoError(t, cluster.Client.Get(f.ctx, client.ObjectKeyFromObject(api), api))
	port, _, err := unstructured.NestedInt64(api.Object, "spec", "service", "port")
	require.NoError(t, err)

	request, err := http.NewRequestWithContext(f.ctx, http.MethodGet, fmt.Sprintf("https://127.0.0.1:%d%s", port, path), nil)
	require.NoError(t, err)
	request.Header.Set("X-Remote-User", user)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{Certificates: certificates, InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}
