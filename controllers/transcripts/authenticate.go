package transcripts

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	x509request "k8s.io/apiserver/pkg/authentication/request/x509"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
)

// authenticationConfigMap is where the API server describes its front proxy.
const authenticationConfigMap = "extension-apiserver-authentication"

// +kubebuilder:rbac:roleName=front-proxy-role,groups="",resources=configmaps,resourceNames=extension-apiserver-authentication,verbs=list;watch

// frontProxy learns who a reader is from the API server, and from nobody else.
type frontProxy struct {
	configMap cache.ListerWatcher
	log       logr.Logger
	// current is nil while there is nobody to trust.
	current atomic.Pointer[authenticator.Request]
}

func newFrontProxy(mgr ctrl.Manager, log logr.Logger) (*frontProxy, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	byName := fields.OneTermEqualSelector(metav1.ObjectNameField, authenticationConfigMap)
	return &frontProxy{configMap: cache.NewListWatchFromClient(core.RESTClient(), "configmaps", metav1.NamespaceSystem, byName), log: log}, nil
}

// Start follows the ConfigMap until ctx ends. It stays out of the manager's cache,
// so that a cluster which withholds the ConfigMap still runs Sessions.
func (p *frontProxy) Start(ctx context.Context) error {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: p.configMap,
		ObjectType:    &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    p.trust,
			UpdateFunc: func(_, updated any) { p.trust(updated) },
			DeleteFunc: func(any) { p.current.Store(nil) },
		},
	})
	informer.RunWithContext(ctx)
	return nil
}

// NeedLeaderElection is false, since every replica serves transcripts.
func (*frontProxy) NeedLeaderElection() bool { return false }

func (p *frontProxy) trust(configMap any) {
	next, err := newAuthenticator(configMap.(*corev1.ConfigMap).Data)
	if err != nil {
		p.current.Store(nil)
		p.log.Error(err, "Cannot serve transcripts; enable the API server's aggregation layer, or run with --transcripts=false",
			"configMap", authenticationConfigMap)
		return
	}
	p.current.Store(&next)
}

func newAuthenticator(data map[string]string) (authenticator.Request, error) {
	var errs []error
	list := func(key string) (values headerrequest.StaticStringSlice) {
		if text := data[key]; text != "" {
			if err := json.Unmarshal([]byte(text), &values); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", key, err))
			}
		}
		return values
	}
	roots, err := certutil.NewPoolFromBytes([]byte(data["requestheader-client-ca-file"]))
	if err != nil {
		return nil, fmt.Errorf("requestheader-client-ca-file: %w", err)
	}
	verified := headerrequest.NewDynamicVerifyOptionsSecure(
		x509request.StaticVerifierFn(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}),
		list("requestheader-allowed-names"),
		list("requestheader-username-headers"),
		list("requestheader-uid-headers"),
		list("requestheader-group-headers"),
		list("requestheader-extra-headers-prefix"),
	)
	return verified, errors.Join(errs...)
}

// guard passes on only the front proxy's requests, with the user in their context.
func (p *frontProxy) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, err := p.authenticate(r)
		if err != nil {
			writeError(w, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, user)))
	})
}

func (p *frontProxy) authenticate(r *http.Request) (authenticationv1.UserInfo, error) {
	current := p.current.Load()
	if current == nil {
		return authenticationv1.UserInfo{}, apierrors.NewServiceUnavailable(
			"the operator has no front proxy to trust; it needs the ConfigMap kube-system/" + authenticationConfigMap)
	}
	response, ok, err := (*current).AuthenticateRequest(r)
	if err != nil || !ok {
		p.log.V(1).Info("Refused a caller that is not the front proxy", "address", r.RemoteAddr, "cause", err)
		return authenticationv1.UserInfo{}, apierrors.NewUnauthorized("transcripts are served only through the Kubernetes API server")
	}
	found := response.User
	user := authenticationv1.UserInfo{Username: found.GetName(), UID: found.GetUID(), Groups: found.GetGroups(), Extra: map[string]authenticationv1.ExtraValue{}}
	for key, values := range found.GetExtra() {
		user.Extra[key] = values
	}
	return user, nil
}

type userKey struct{}

// userOf returns the user of a request that has passed the guard.
func userOf(r *http.Request) authenticationv1.UserInfo {
	return r.Context().Value(userKey{}).(authenticationv1.UserInfo)
}
