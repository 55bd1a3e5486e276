package certs

import (
	"context"
	"crypto/x509"
	"fmt"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// The chart puts the name of its release in place of "rigger" in these names.
//
// +kubebuilder:rbac:roleName=certs-role,namespace=system,groups="",resources=secrets,verbs=list;watch
// +kubebuilder:rbac:roleName=certs-role,namespace=system,groups="",resources=secrets,resourceNames=rigger-webhook-cert,verbs=update
// +kubebuilder:rbac:roleName=certs-role,groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,verbs=list;watch
// +kubebuilder:rbac:roleName=certs-role,groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=rigger-validating-webhook-configuration,verbs=get;update

// Objects names the objects that a certificate is issued for. All must exist.
type Objects struct {
	// Namespace holds the Secret and the Service.
	Namespace string
	// Secret receives the certificate, and is mounted at the Keeper's directory.
	Secret string
	// Service is the name that the API server calls the manager by.
	Service string
	// WebhookConfiguration receives the certificate's authority as its caBundle.
	WebhookConfiguration string
	// APIServices, if any, receive it too. The manager then needs the same rights
	// to them as to the WebhookConfiguration.
	APIServices []string
}

// Issue makes the manager its own certificate authority. It fills the Secret,
// renews the certificate 90 days before it expires, and puts the caBundle back
// whenever it is changed. Call it before the manager starts.
func (k *Keeper) Issue(mgr manager.Manager, objects Objects) error {
	trust := &trust{
		reader:        mgr.GetAPIReader(),
		configuration: objects.WebhookConfiguration,
		host:          objects.Service + "." + objects.Namespace + ".svc",
	}
	k.awaitedTrust.Store(trust)

	targets := []rotator.WebhookInfo{{Type: rotator.Validating, Name: objects.WebhookConfiguration}}
	for _, name := range objects.APIServices {
		targets = append(targets, rotator.WebhookInfo{Type: rotator.APIService, Name: name})
	}
	return rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey:      client.ObjectKey{Namespace: objects.Namespace, Name: objects.Secret},
		CertDir:        k.dir,
		CAName:         "rigger-ca",
		CAOrganization: "rigger",
		DNSName:        trust.host,
		Webhooks:       targets,
		FieldOwner:     "rigger",
		// Ready does not wait for this signal, which comes seconds late.
		IsReady: make(chan struct{}),
	})
}

// trust repeats the check that the API server makes when it calls a webhook.
type trust struct {
	reader        client.Reader
	configuration string
	host          string
}

func (t *trust) verify(ctx context.Context, cert *x509.Certificate) error {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	if err := t.reader.Get(ctx, client.ObjectKey{Name: t.configuration}, &configuration); err != nil {
		return fmt.Errorf("read the webhook configuration: %w", err)
	}
	for _, hook := range configuration.Webhooks {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(hook.ClientConfig.CABundle)
		if _, err := cert.Verify(x509.VerifyOptions{DNSName: t.host, Roots: roots}); err != nil {
			return fmt.Errorf("webhook %s does not trust the certificate yet: %w", hook.Name, err)
		}
	}
	return nil
}
