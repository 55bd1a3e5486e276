package manifest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/runtime/endpoint"
)

func (t *translator) checkEndpoint(path *field.Path, e v1alpha1.Endpoint) {
	t.checkURL(path.Child("url"), e.URL)
	t.checkSecretRef(path.Child("tokenSecretRef"), e.TokenSecretRef)
	t.checkHeaders(path.Child("headers"), e.Headers)
	t.checkSecretRef(path.Child("caSecretRef"), e.CASecretRef)
}

func (t *translator) checkURL(path *field.Path, url string) {
	if err := endpoint.ValidateURL(url); err != nil {
		t.invalid(kindInvalidConnection, path, "%v", err)
	}
}

func (t *translator) checkHeaders(path *field.Path, headers []v1alpha1.Header) {
	for i, header := range headers {
		if err := endpoint.ValidateHeader(header.Name, header.Value); err != nil {
			t.invalid(kindInvalidConnection, path.Index(i), "%v", err)
		}
		if (header.Value == "") == (header.SecretRef == nil) {
			t.invalid(kindInvalidConnection, path.Index(i), "header %q needs either a value or a secretRef; give exactly one", header.Name)
		}
		t.checkSecretRef(path.Index(i).Child("secretRef"), header.SecretRef)
	}
}

func (t *translator) checkSecretRef(path *field.Path, ref *v1alpha1.SecretKeyRef) {
	if ref == nil {
		return
	}
	if !ValidName(ref.Name) {
		t.invalid(kindInvalidConnection, path.Child("name"), "%q cannot be a Secret's name; name a Secret in this namespace", ref.Name)
	}
	if len(validation.IsConfigMapKey(ref.Key)) > 0 {
		t.invalid(kindInvalidConnection, path.Child("key"), "%q cannot be a Secret's key; name an entry of the Secret's data", ref.Key)
	}
}

// ValidName reports whether a Loop, Rig or Secret could have this name.
func ValidName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// address gives equivalent endpoints one spelling.
func address(e v1alpha1.Endpoint) string {
	e.Headers = slices.Clone(e.Headers)
	slices.SortStableFunc(e.Headers, func(a, b v1alpha1.Header) int { return cmp.Compare(a.Name, b.Name) })
	return encode(e)
}

// connect records a connection of the rig, and returns the way to it.
func (a *assembly) connect(e v1alpha1.Endpoint) endpoint.Endpoint {
	connection := connect.Connection{Namespace: a.Namespace, URL: e.URL, Token: secretKey(e.TokenSecretRef), CA: secretKey(e.CASecretRef)}
	for _, header := range e.Headers {
		connection.Headers = append(connection.Headers, connect.Header{Name: header.Name, Value: header.Value, Secret: secretKey(header.SecretRef)})
	}
	if key := address(e); !a.connected[key] {
		a.connected[key] = true
		a.connections = append(a.connections, connection)
	}
	if a.Connector == nil {
		return endpoint.Endpoint{URL: e.URL, Transport: offline{}}
	}
	return a.Connector.Endpoint(connection)
}

func secretKey(ref *v1alpha1.SecretKeyRef) *connect.SecretKey {
	if ref == nil {
		return nil
	}
	return &connect.SecretKey{Name: ref.Name, Key: ref.Key}
}

// offline keeps a rig that was built for checks from sending anything.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, fmt.Errorf("%w: the rig was built without a connector", endpoint.ErrRefused)
}
