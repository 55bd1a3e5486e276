package sessions

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// metadataOnly spares both sides the JSON of a Session that was only just sent.
const metadataOnly = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

func newStatusClient(mgr ctrl.Manager) (rest.Interface, error) {
	config := metadata.ConfigFor(mgr.GetConfig())
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	return rest.RESTClientForConfigAndClient(config, mgr.GetHTTPClient())
}

// writeStatus writes only over the version that was read, so that status never
// goes backwards, and gives the Session its new version.
func (r *Reconciler) writeStatus(ctx context.Context, s *v1alpha1.Session) (written bool, err error) {
	s.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Session"))
	// The API server ignores the spec here, which may be most of a megabyte.
	body, err := json.Marshal(v1alpha1.Session{TypeMeta: s.TypeMeta, ObjectMeta: s.ObjectMeta, Status: s.Status})
	if err != nil {
		return false, fmt.Errorf("encode status: %w", err)
	}
	var stored metav1.PartialObjectMetadata
	err = r.statuses.Put().Namespace(s.Namespace).Resource("sessions").Name(s.Name).SubResource("status").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", metadataOnly).
		Body(body).Do(ctx).Into(&stored)
	switch {
	case err == nil:
		s.ResourceVersion = stored.ResourceVersion
		return true, nil
	case apierrors.IsConflict(err):
		// The watch will bring the Session back sooner, if it really has changed.
		r.enqueue(requestFor(s), writeInterval, normalPriority)
		return false, nil
	case apierrors.IsNotFound(err):
		return false, nil
	default:
		return false, fmt.Errorf("write status: %w", err)
	}
}
