package transcripts

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// addDiscovery describes the API. With get as its only verb, it is passed over by
// the garbage collector, the namespace controller, and GitOps and backup tools.
func addDiscovery(mux *http.ServeMux) {
	kind := func(name string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: name} }
	version := metav1.GroupVersionForDiscovery{GroupVersion: transcript.GroupVersion.String(), Version: transcript.Version}
	group := metav1.APIGroup{TypeMeta: kind("APIGroup"), Name: transcript.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version}
	readable := func(name, singular string) metav1.APIResource {
		return metav1.APIResource{Name: name, SingularName: singular, Namespaced: true, Kind: transcript.Kind, Verbs: metav1.Verbs{"get"}}
	}
	resources := metav1.APIResourceList{TypeMeta: kind("APIResourceList"), GroupVersion: version.GroupVersion, APIResources: []metav1.APIResource{
		readable(transcript.Resource, "transcript"),
		readable(transcript.Resource+"/"+transcript.SubresourceAnswer, ""),
		readable(transcript.Resource+"/"+transcript.SubresourceLog, ""),
	}}

	type object = map[string]any
	for path, document := range map[string]any{
		"/apis":                     metav1.APIGroupList{TypeMeta: kind("APIGroupList"), Groups: []metav1.APIGroup{group}},
		"/apis/" + transcript.Group: group,
		transcript.Path:             resources,
		// Nothing can be applied, so there is no schema to give. The API server logs
		// errors for as long as these are missing.
		"/openapi/v2": object{"swagger": "2.0", "info": object{"title": transcript.Group, "version": transcript.Version}, "paths": object{}},
		"/openapi/v3": object{"paths": object{}},
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, document) })
	}
}
