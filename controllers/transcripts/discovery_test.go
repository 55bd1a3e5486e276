package transcripts_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

func TestDiscoveryOffersGetAndNothingToListOrDelete(t *testing.T) {
	t.Parallel()
	for _, legacy := range []bool{false, true} {
		apis := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config)
		apis.UseLegacyDiscovery = legacy
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			// The namespace controller makes this call, and filters by the verb delete.
			lists, err := apis.ServerPreferredNamespacedResources()
			require.NoError(t, err)
			for verb, want := range map[string]bool{"get": true, "list": false, "watch": false, "delete": false} {
				found, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{verb}}, lists))
				require.NoError(t, err)
				_, got := found[schema.GroupVersionResource{Group: transcript.Group, Version: transcript.Version, Resource: transcript.Resource}]
				assert.Equal(t, want, got, verb)
			}
		}, patience, 20*time.Millisecond)
	}
}
