// Package transcripts serves the aggregated API transcripts.rigger.dev: the
// records, the state and the uncut answers of each Session. Package transcript is
// its client.
//
// It shares the webhook server's port and certificate. Unlike a webhook it
// answers only the API server's front proxy, and only for users whom RBAC allows.
package transcripts

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
	"github.com/rigger-dev/rigger/runtime/session"
)

const (
	// sharedPoll is how often a follower looks for what another replica has written.
	sharedPoll = 200 * time.Millisecond
	// solePoll is how often it looks for an end that no record tells of.
	solePoll = time.Second
	// maxReplays bounds the journals that readers have folded in memory at once.
	maxReplays = 2
)

// The manager puts its authority in the APIService, unless cert-manager does.
//
// +kubebuilder:rbac:roleName=api-service-role,groups=apiregistration.k8s.io,resources=apiservices,verbs=list;watch
// +kubebuilder:rbac:roleName=api-service-role,groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1alpha1.transcripts.rigger.dev,verbs=get;update

// Store holds the journals.
type Store interface {
	journal.Store
	// Shared reports that other replicas write to it too.
	Shared() bool
}

// Host runs sessions in this process.
type Host interface {
	// Loaded returns a session or nil, and a channel that its next load closes.
	Loaded(identity.SessionID) (*session.Session, <-chan struct{})
}

// RequestClientCertificate is the TLS option that the manager's webhook server
// needs, without which every reader is refused. A caller may still send no
// certificate, as the API server does when it calls a webhook.
func RequestClientCertificate(config *tls.Config) { config.ClientAuth = tls.RequestClientCert }

// server answers the API's requests.
type server struct {
	// client reads from the manager's cache, and live from the API server.
	client client.Client
	live   client.Reader
	store  Store
	host   Host
	log    logr.Logger

	poll    time.Duration
	replays *semaphore.Weighted
	readers readers
	// running ends when the manager begins to stop.
	running context.Context
}

// Setup adds the API to a manager's webhook server. See RequestClientCertificate.
func Setup(mgr ctrl.Manager, store Store, host Host) error {
	running, stop := context.WithCancel(context.Background())
	s := &server{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), store: store, host: host, log: mgr.GetLogger().WithName("transcripts"),
		poll: solePoll, replays: semaphore.NewWeighted(maxReplays), running: running,
	}
	if store.Shared() {
		s.poll = sharedPoll
	}
	proxy, err := newFrontProxy(mgr, s.log)
	if err != nil {
		stop()
		return err
	}
	handler := proxy.guard(s.routes())
	for _, path := range []string{"/apis", "/apis/", "/openapi/"} {
		mgr.GetWebhookServer().Register(path, handler)
	}
	// Open logs would hold up the webhook server's stop.
	return errors.Join(mgr.Add(proxy), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		stop()
		return nil
	})))
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	addDiscovery(mux)
	const object = "GET " + transcript.Path + "/namespaces/{namespace}/" + transcript.Resource + "/{name}"
	mux.Handle(object, s.forSession("", s.serveTranscript))
	mux.Handle(object+"/"+transcript.SubresourceAnswer, s.forSession(transcript.SubresourceAnswer, s.serveAnswer))
	mux.Handle(object+"/"+transcript.SubresourceLog, s.forSession(transcript.SubresourceLog, s.serveLog))
	mux.HandleFunc(transcript.Path+"/", func(w http.ResponseWriter, _ *http.Request) { writeError(w, errUnsupported) })
	return mux
}
