package command_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers"
	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

// as returns the site as it is for a user with just these verbs on Sessions.
func (s site) as(user string, verbs ...string) site {
	s.env.ClientAs(user, rbacv1.PolicyRule{APIGroups: []string{"rigger.dev"}, Resources: []string{"sessions"}, Verbs: verbs})
	s.flags = slices.Concat(s.flags, []string{"--as", user})
	return s
}

func (s site) create(t *testing.T, name string, spec v1alpha1.SessionSpec) *v1alpha1.Session {
	t.Helper()
	spec.Rig, spec.Input = "team", "Go."
	session := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	require.NoError(t, s.env.Client.Create(t.Context(), session))
	return session
}

func TestRunNeedsOnlyCreateAndGetAndSaysWhenThatCutsTheAnswer(t *testing.T) {
	t.Parallel()
	admin := inCluster(t, delegating(echo, "ada"))
	s := admin.as("ci", "create", "get")
	assert.Equal(t, "Heard: Be ada.", s.rig(t, 0, "run", "team", "Go.", "--name", "small", "--ttl", "1h", "--deadline", "90s").stdout)
	spec := s.env.Await("small").Spec
	assert.Equal(t, new(int32(3600)), spec.TTLSecondsAfterFinished)
	assert.Equal(t, new(int64(90)), spec.ActiveDeadlineSeconds)
	tree := s.rig(t, 0, "tree", "small")
	assert.Regexp(t, `primer +completed.*\n└─ ada \(worker\) +completed`, tree.stdout)
	assert.Contains(t, tree.stderr, "This is from status")

	answer := strings.Repeat("long ", 10_000)
	s.env.Script(scripted.Says(answer))
	got := s.rig(t, 7, "run", "team", "Go.", "--name", "large")
	assert.Equal(t, answer[:32<<10], got.stdout)
	assert.Contains(t, got.stderr, "the answer is cut after 32768 bytes")
	assert.Equal(t, got.stdout, s.rig(t, 7, "output", "large").stdout)
	assert.Contains(t, s.rig(t, 1, "logs", "large").stderr, "ask for the verb get on transcripts")
	assert.Equal(t, answer, admin.rig(t, 0, "output", "large").stdout)
}

func TestDecisionsAreSignedAndNeedTheVerbAndTheWholeArguments(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 10_000) + "END"
	s := inCluster(t, delegating(patching(scripted.Args{"body": body}), "ada", "bob"))
	s.create(t, "fix", v1alpha1.SessionSpec{})
	pending := s.env.AwaitSession("fix", func(s *v1alpha1.Session) bool { return len(s.Status.PendingApprovals) == 2 }).Status.PendingApprovals
	first, second := pending[0].ID[28:], pending[1].ID

	assert.Contains(t, s.rig(t, 1, "approve", "fix").stderr, "2 pending approvals match")
	assert.Contains(t, s.as("dev", "get", "patch").rig(t, 1, "deny", "fix", first).stderr, `the verb "approve"`)
	kim := s.as("kim", "get", "patch", "approve")
	unseen := kim.rig(t, 1, "approve", "fix", first)
	assert.Contains(t, unseen.stdout, "These arguments are CUT")
	assert.Contains(t, unseen.stderr, "pass --yes")
	kim.rig(t, 0, "deny", "fix", first, "--reason", "unseen")
	assert.Contains(t, s.rig(t, 0, "approve", "fix", second).stdout, body)

	session := s.env.Await("fix", v1alpha1.PhaseSucceeded)
	assert.Equal(t, v1alpha1.Approval{ID: pending[0].ID, Decision: v1alpha1.DecisionDeny, Reason: "unseen", By: "kim"}, session.Spec.Approvals[0])
	assert.Len(t, s.tools.Calls(), 1)
	assert.True(t, slices.ContainsFunc(session.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "rigger-cli" }))
}

func TestConcurrentEditsAllLandOnce(t *testing.T) {
	t.Parallel()
	s := inCluster(t, echo)
	s.create(t, "chat", v1alpha1.SessionSpec{Interactive: true, Messages: []v1alpha1.Message{{ID: "from-git", Text: "Hello."}}})
	var senders []*process
	for i := range 10 {
		senders = append(senders, start(t, strings.NewReader(fmt.Sprint("note ", i)), s.args("send", "chat")...),
			start(t, nil, s.args("send", "chat", "retried", "--id", "once")...))
	}
	for _, p := range senders {
		p.wait(t, 0)
	}
	assert.Len(t, s.env.Await("chat", v1alpha1.PhaseIdle).Status.AcceptedMessages, 12)

	s.rig(t, 0, "send", "chat", "last")
	assert.Len(t, s.env.Await("chat", v1alpha1.PhaseIdle).Spec.Messages, 3, "only the command's own delivered messages are dropped")
	assert.Equal(t, "Heard: last", s.rig(t, 0, "run", "team", "--name", "chat").stdout)
	s.rig(t, 0, "finish", "chat")
	s.env.Await("chat", v1alpha1.PhaseSucceeded)
	assert.Contains(t, s.rig(t, 1, "send", "chat", "late").stderr, "the Session has finished")
}

func TestSteeringShowsInAWatchAndInFollowedLogs(t *testing.T) {
	t.Parallel()
	s := inCluster(t, delegating(scripted.NewGate().Then(echo), "ada", "bob"))
	s.create(t, "job", v1alpha1.SessionSpec{})
	watch, logs := start(t, nil, s.args("tree", "job", "-w")...), start(t, nil, s.args("logs", "job", "-f")...)
	s.env.AwaitSession("job", func(s *v1alpha1.Session) bool { return len(s.Status.Children) == 2 })

	assert.Contains(t, s.rig(t, 8, "run", "team", "Go.", "--exclusive").stderr, `Session "job"`)
	assert.Contains(t, s.rig(t, 1, "close", "job", "lead").stderr, "is a primer")
	s.rig(t, 0, "close", "job", "bob")
	watch.stdout.await(t, "closed: ClosedByOperator")
	s.rig(t, 0, "suspend", "job")
	logs.stdout.await(t, "Session suspended")
	s.rig(t, 0, "resume", "job")
	logs.stdout.await(t, "Session resumed")
	s.rig(t, 0, "cancel", "job")

	assert.Contains(t, watch.wait(t, 0).stdout, "Session job: Cancelled")
	assert.Equal(t, s.rig(t, 0, "logs", "job").stdout, logs.wait(t, 0).stdout)
	assert.Regexp(t, `bob \(worker\) +† ClosedByOperator`, s.rig(t, 0, "tree", "job").stdout)
	s.rig(t, 0, "cancel", "job")
}

func TestRunEndsWhenItsSessionIsDeleted(t *testing.T) {
	t.Parallel()
	s := inCluster(t, scripted.NewGate().Then(echo))
	session := s.create(t, "doomed", v1alpha1.SessionSpec{RigRevision: "later"})
	p := start(t, strings.NewReader(""), s.args("run", "team", "--name", "doomed")...)
	p.stderr.await(t, "Pending: RigRevisionMismatch")
	require.NoError(t, s.env.Client.Delete(t.Context(), session))
	assert.Contains(t, p.wait(t, 3).stderr, "the Session was deleted")
	assert.Contains(t, s.rig(t, 1, "tree", "doomed").stderr, "kubectl get sessions")
}

func TestAClusterAgreesWithValidateAndCompletesNames(t *testing.T) {
	t.Parallel()
	s := inCluster(t, delegating(echo, "ada"))
	file := writeFile(t, "team.yaml", team(s.env.ModelURL, s.tools.URL))
	revision := regexp.MustCompile(`revision (\w+)`).FindStringSubmatch(rig(t, 0, "validate", "-f", file).stdout)[1]
	s.rig(t, 0, "run", "team", "Go.", "--name", "done", "--rig-revision", revision)
	assert.Equal(t, rig(t, 0, "graph", "team", "-f", file).stdout, s.rig(t, 0, "graph", "team").stdout)

	complete := func(words ...string) string {
		return rig(t, 0, slices.Concat([]string{"__complete"}, s.flags, words)...).stdout
	}
	assert.Equal(t, "team\n:4\n", complete("run", ""))
	assert.Equal(t, "done\n:4\n", complete("logs", "d"))
	assert.Regexp(t, `\w{8}\tada \(worker\)\n`, complete("output", "done", "--agent", ""))
}

func TestCommandsSayWhichPartOfRiggerAClusterLacks(t *testing.T) {
	t.Parallel()
	s := inCluster(t, scripted.Says(strings.Repeat("long ", 10_000)))
	without := func(path string) site {
		config := s.env.Cluster.Config
		target, err := url.Parse(config.Host)
		require.NoError(t, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport, err = rest.TransportFor(config)
		require.NoError(t, err)
		proxy.ErrorLog = log.New(io.Discard, "", 0)
		mux := http.NewServeMux()
		mux.Handle("/", proxy)
		mux.Handle(path, http.NotFoundHandler())
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		return site{flags: slices.Concat(s.flags, []string{"--server", server.URL})}
	}
	assert.Regexp(t, "the answer is cut.*transcripts.enabled=true", without("/apis/transcripts.rigger.dev/").rig(t, 7, "run", "team", "Go.").stderr)
	assert.Contains(t, without("/apis/rigger.dev/").rig(t, 1, "run", "team", "Go.").stderr, "install Rigger")
}

// This test stops the shared operator, so it does not run in parallel.
func TestRunRidesOutRestartsOfTheOperator(t *testing.T) {
	held := scripted.NewGate()
	s := inCluster(t, held.Then(echo))
	s.env.Cluster.StopOperator(t)
	p := start(t, nil, s.args("run", "team", "Go.")...)
	p.stderr.await(t, "Waiting for the cluster")
	s.env.Cluster.RestartOperator(t, riggertest.WithOptions(func(o *controllers.Options) { o.Sessions.DrainTimeout = time.Millisecond }))
	held.AwaitArrived(t, 1)
	s.env.Cluster.StopOperator(t)
	held.Open()
	s.env.Cluster.RestartOperator(t)
	assert.Equal(t, "Heard: Go.", p.wait(t, 0).stdout)
}

func TestRunRidesOutAnOutageOfTheAPIServer(t *testing.T) {
	t.Parallel()
	held := scripted.NewGate()
	s := inCluster(t, held.Then(echo))
	server, err := url.Parse(s.env.Cluster.Config.Host)
	require.NoError(t, err)
	link := newRelay(t, server.Host)
	p := start(t, nil, s.args("run", "team", "Go.", "--name", "job", "--server", "https://"+link.address)...)
	p.stderr.await(t, "Running")

	link.cut(true)
	p.stderr.await(t, "Waiting for the cluster")
	held.Open()
	s.env.Await("job")
	link.cut(false)
	assert.Equal(t, "Heard: Go.", p.wait(t, 0).stdout)

	link.cut(true)
	assert.Contains(t, s.rig(t, 1, "tree", "job", "--server", "https://"+link.address).stderr, "check that the cluster runs")
}

// relay passes connections on to a server, except while it is cut.
type relay struct {
	address string

	mu          sync.Mutex
	down        bool
	connections []net.Conn
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut(true)
	})
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(in, server)
		}
	}()
	return r
}

func (r *relay) pass(in net.Conn, server string) {
	defer in.Close()
	out, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer out.Close()
	r.mu.Lock()
	r.connections = append(r.connections, in, out)
	down := r.down
	r.mu.Unlock()
	if !down {
		go func() { _, _ = io.Copy(out, in) }()
		_, _ = io.Copy(in, out)
	}
}

func (r *relay) cut(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
	for _, connection := range r.connections {
		_ = connection.Close()
	}
	r.connections = nil
}
