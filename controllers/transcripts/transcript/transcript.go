// Package transcript is the Go client of the aggregated API
// transcripts.rigger.dev, and holds the forms that it shares with the server.
package transcript

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rigger-dev/rigger/runtime/view"
)

// The names of the API.
const (
	Group   = "transcripts.rigger.dev"
	Version = "v1alpha1"
	Kind    = "Transcript"
	// Resource has an object for each Session, under the Session's name.
	Resource = "transcripts"
	// SubresourceLog streams records. The API server exempts a subresource of this
	// name from its time limit on requests.
	SubresourceLog = "log"
	// SubresourceAnswer is an uncut answer, as plain text.
	SubresourceAnswer = "answer"

	// APIService is the name of the object that registers the API.
	APIService = Version + "." + Group
	// Path is where the API's paths begin.
	Path = "/apis/" + Group + "/" + Version
	// UIDHeader gives, in a log's response, the UID of the Session that was found.
	UIDHeader = "Rigger-Session-Uid"
)

// GroupVersion is that of the API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: Version}

// Transcript sums up a Session's journal. Unlike a Session's status it leaves out
// no agent, and cuts no arguments.
type Transcript struct {
	metav1.TypeMeta `json:",inline"`
	// ObjectMeta has the name, namespace, UID and creation time of the Session.
	metav1.ObjectMeta `json:"metadata"`
	// Session has no Output and no Answers, which may be large. Until there is a
	// journal it has only the phase that the Session's status shows.
	Session view.Session `json:"session"`
}
