package cluster

import (
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Some kubeconfigs still name this provider.
	"k8s.io/client-go/tools/clientcmd"
)

// Flags are kubectl's connection flags. Those of genericclioptions would link
// kustomize, whose use of Go plugins doubles the size of the binary.
type Flags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// Bind adds the flags to a set.
func (f *Flags) Bind(set *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, set, names)
	set.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
}

// Namespace is empty unless the flag was given.
func (f *Flags) Namespace() string { return f.overrides.Context.Namespace }

func (f *Flags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}
