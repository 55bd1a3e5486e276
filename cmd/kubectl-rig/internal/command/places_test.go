package command_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rigger-dev/rigger/controllers/riggertest"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
	"github.com/rigger-dev/rigger/runtime/tool/mcp/mcptest"
)

// site is the Rig "team", ready to run in a cluster or on this machine.
type site struct {
	// flags lead any command to the site, and runFlags are for run alone.
	flags, runFlags []string
	model           *scripted.Model
	tools           *mcptest.Server
	// env is nil on this machine.
	env *riggertest.Env
}

func (s site) args(args ...string) []string {
	if args[0] == "run" {
		return slices.Concat(args, s.flags, s.runFlags)
	}
	return slices.Concat(args, s.flags)
}

func (s site) rig(t *testing.T, code int, args ...string) result {
	t.Helper()
	return rig(t, code, s.args(args...)...)
}

func startTools(t *testing.T) *mcptest.Server {
	return mcptest.Start(t, map[string]mcptest.Tool{"patch": mcptest.Echo})
}

func onThisMachine(t *testing.T, script scripted.Script) site {
	s := site{model: scripted.New(script, scripted.WithRecording()), tools: startTools(t)}
	s.flags = []string{"--local", "--state-dir", t.TempDir()}
	s.runFlags = []string{"-f", writeFile(t, "team.yaml", team(serveModel(t, s.model), s.tools.URL))}
	return s
}

func inCluster(t *testing.T, script scripted.Script) site {
	cluster, err := sharedCluster()
	require.NoError(t, err)
	env := cluster.Env(t)
	s := site{model: env.Model, tools: startTools(t), env: env}
	env.Script(script)
	env.Apply(team(env.ModelURL, s.tools.URL))

	path, admin := filepath.Join(t.TempDir(), "kubeconfig"), cluster.Config
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {ClientCertificateData: admin.CertData, ClientKeyData: admin.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: env.Namespace}},
		CurrentContext: "test",
	}, path))
	s.flags = []string{"--kubeconfig", path}
	return s
}

type opener func(*testing.T, scripted.Script) site

// everywhere runs a test that must hold with and without a cluster.
func everywhere(t *testing.T, test func(t *testing.T, open opener)) {
	t.Parallel()
	for name, open := range map[string]opener{"local": onThisMachine, "cluster": inCluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open)
		})
	}
}
