package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestAViewerReadsTranscriptsWithKubectl(t *testing.T) {
	require.NoError(t, cluster.AwaitTranscripts(t.Context()))
	n := newTenant(t, cluster.ControlPlane, scripted.Says("Done."))
	n.create(n.loop("lead"), n.rig("lead"), n.session("read"))
	n.await("read", v1alpha1.PhaseSucceeded)
	_, err := cluster.Kubectl(t.Context(), "create", "rolebinding", "viewer", "-n", n.namespace, "--clusterrole=rigger-viewer", "--user=vera")
	require.NoError(t, err)

	path := transcriptPath(n.namespace, "read")
	for want, args := range map[string][]string{
		"Transcript":            {"api-resources", "--api-group", transcript.Group},
		"phase: Succeeded":      {"get", "transcript", "read", "-n", n.namespace, "-o", "yaml"},
		`"kind":"SessionEnded"`: {"get", "--raw", path + "/log?follow=true"},
		"Done.":                 {"get", "--raw", path + "/answer"},
	} {
		// Discovery and the new binding take a moment to reach the API server's caches.
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			out, err := cluster.Kubectl(t.Context(), append(args, "--as=vera")...)
			require.NoError(c, err)
			assert.Contains(c, out, want)
		}, time.Minute, 100*time.Millisecond)
	}
	_, err = cluster.Kubectl(t.Context(), "get", "--raw", path+"/log", "--as=stranger")
	assert.ErrorContains(t, err, "Forbidden")
}

func TestChartCanLeaveTranscriptsOut(t *testing.T) {
	assert.Contains(t, render(t), "APIService/"+transcript.APIService)
	objects := render(t, "--set", "transcripts.enabled=false")
	for _, name := range []string{"APIService/" + transcript.APIService, "ClusterRole/rigger-front-proxy-role", "ClusterRole/rigger-api-service-role"} {
		assert.NotContains(t, objects, name)
	}
	deployment, err := objects["Deployment/"+managerKey.Name].MarshalJSON()
	require.NoError(t, err)
	assert.Contains(t, string(deployment), "--transcripts=false")
}

func transcriptPath(namespace, session string) string {
	return transcript.Path + "/namespaces/" + namespace + "/transcripts/" + session
}
