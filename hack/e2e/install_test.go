package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rigger-dev/rigger/runtime/inference/scripted"
)

func TestPodPassesRestrictedPodSecurity(t *testing.T) {
	requireRestrictedPod(t, cluster.ControlPlane)
}

func TestManagerHasNoRightThatItDoesNotNeed(t *testing.T) {
	require.True(t, can(t, cluster.ControlPlane, managerAccount, "get", "secrets", "default"))
	for _, right := range [][2]string{
		{"list", "secrets"},
		{"watch", "secrets"},
		{"update", "secrets"},
		{"update", "sessions.rigger.dev"},
		{"patch", "sessions.rigger.dev"},
		{"patch", "rigs.rigger.dev"},
		{"patch", "loops.rigger.dev"},
		{"approve", "sessions.rigger.dev"},
		{"create", "pods"},
		{"update", "validatingwebhookconfigurations.admissionregistration.k8s.io"},
	} {
		assert.False(t, can(t, cluster.ControlPlane, managerAccount, right[0], right[1], "default"), right)
	}
}

func TestUserRoles(t *testing.T) {
	rights := map[string][2]string{
		"read":    {"watch", "sessions.rigger.dev"},
		"define":  {"create", "loops.rigger.dev"},
		"start":   {"create", "sessions.rigger.dev"},
		"steer":   {"patch", "sessions.rigger.dev"},
		"approve": {"approve", "sessions.rigger.dev"},
		"forge":   {"patch", "sessions.rigger.dev/status"},
		"keys":    {"get", "secrets"},
	}
	namespace := newTenant(t, cluster.ControlPlane, scripted.Says("")).namespace
	for role, want := range map[string][]string{
		"viewer":   {"read"},
		"editor":   {"read", "define", "start", "steer"},
		"approver": {"read", "steer", "approve"},
	} {
		t.Run(role, func(t *testing.T) {
			_, err := cluster.Kubectl(t.Context(), "create", "rolebinding", role, "-n", namespace, "--clusterrole=rigger-"+role, "--user="+role)
			require.NoError(t, err)
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				var got []string
				for name, right := range rights {
					if can(t, cluster.ControlPlane, role, right[0], right[1], namespace) {
						got = append(got, name)
					}
				}
				assert.ElementsMatch(t, want, got)
			}, patience, tick)
		})
	}
}
