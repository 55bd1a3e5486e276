package admission_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAWriteThatCannotBeCheckedIsRefusedForNow(t *testing.T) {
	t.Parallel()
	admin := newAdmin(t)
	admin.store(lead, worker, review, session)
	operator.cutOff.Store(admin.env.Namespace, true)

	for name, got := range map[string]answer{
		"a Secret's review":    admin.create(`Loop l {model: {apiKeySecretRef: ` + ref + `}}`),
		"an approval's review": admin.edit(`Session s {approvals: [{id: a, decision: Approve}]}`),
		"a Rig's Loops":        admin.create(`Rig r {loops: [worker], primers: [worker], model: MODEL}`),
		"a Session's Rig":      admin.create(`Session other {rig: review, input: go}`),
		"a message's primer":   admin.edit(`Session s {messages: [{id: m, text: a, primer: worker}]}`),
	} {
		assert.True(t, apierrors.IsInternalError(got.err), "%s: want a 500, got %v", name, got.err)
		assert.ErrorContains(t, got.err, "could not be checked, so try again", name)
	}

	// No write fails for want of a warning.
	admin.edit(`Loop lead {delegates: [stranger]}`).isClean()
	admin.delete(`Loop worker`).isClean()
}
