package transcripts

import (
	"context"
	"fmt"
	"net/http"
	"path"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/internal/access"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// sessionHandler answers a request about a Session. It returns an error only if
// it has written nothing.
type sessionHandler func(http.ResponseWriter, *http.Request, *v1alpha1.Session) error

// forSession authorises a request before it finds the Session, so that a refusal
// does not tell whether there is one.
func (s *server) forSession(subresource string, handle sessionHandler) http.Handler {
	serve := func(w http.ResponseWriter, r *http.Request) error {
		key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
		if len(content.IsDNS1123Label(key.Namespace))+len(content.IsDNS1123Subdomain(key.Name)) > 0 {
			return apierrors.NewBadRequest(fmt.Sprintf("%.320q is not the namespace and name of a Session", key))
		}
		if err := s.authorize(r, key, subresource); err != nil {
			return err
		}
		found, err := s.find(r.Context(), key)
		if err != nil {
			return err
		}
		return handle(w, r, found)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			writeError(w, err)
		}
	})
}

// authorize repeats the API server's own check, as every aggregated API must.
func (s *server) authorize(r *http.Request, key client.ObjectKey, subresource string) error {
	user := userOf(r)
	allowed, err := access.Allows(r.Context(), s.client, user, authorizationv1.ResourceAttributes{
		Verb: "get", Group: transcript.Group, Version: transcript.Version, Resource: transcript.Resource, Subresource: subresource,
		Namespace: key.Namespace, Name: key.Name,
	})
	switch {
	case apierrors.IsForbidden(err):
		return apierrors.NewForbidden(resource, key.Name, fmt.Errorf("the operator does not serve namespace %q; add it to the chart's namespaces", key.Namespace))
	case err != nil:
		return apierrors.NewServiceUnavailable(err.Error())
	case !allowed:
		return apierrors.NewForbidden(resource, key.Name, fmt.Errorf("user %q may not get %s in namespace %q; bind the viewer role there",
			user.Username, path.Join(transcript.Resource, subresource), key.Namespace))
	}
	return nil
}

// find reads past the cache, which may lack a new Session or hold its namesake.
func (s *server) find(ctx context.Context, key client.ObjectKey) (*v1alpha1.Session, error) {
	found := &v1alpha1.Session{}
	err := s.live.Get(ctx, key, found)
	if err != nil && !apierrors.IsNotFound(err) {
		err = apierrors.NewServiceUnavailable(fmt.Sprintf("read the Session: %v", err))
	}
	return found, err
}
