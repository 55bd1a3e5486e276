package riggertest

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
)

// registerTranscripts points the aggregated API at the operator's webhook server.
// With no cluster network, the API server can follow only an ExternalName.
func (c *Cluster) registerTranscripts() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	serving := &c.plane.WebhookInstallOptions
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "rigger"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: serving.LocalServingHost},
	}
	api := transcripttest.APIService()
	api.Object["spec"] = map[string]any{
		"group": transcript.Group, "version": transcript.Version, "groupPriorityMinimum": 100, "versionPriority": 100,
		"service": map[string]any{"namespace": service.Namespace, "name": service.Name, "port": serving.LocalServingPort},
		// envtest's certificate is for loopback, and does not name the Service.
		"insecureSkipTLSVerify": true,
	}
	return errors.Join(c.Client.Create(ctx, service), c.Client.Create(ctx, api))
}
