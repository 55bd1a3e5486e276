package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/runtime/control"
)

// Steer implements run.Session, as an edit of one field of the spec. The edit
// holds only for the version that it was made from, so it never undoes another's.
func (s *Session) Steer(ctx context.Context, c control.Control) error {
	return s.client.retry(ctx, s.client.Patience, func() error {
		c, err := s.client.sign(ctx, c)
		if err != nil {
			return err
		}
		object, err := s.read(ctx)
		if err != nil {
			return err
		}
		field, value, err := edit(object, c)
		if err != nil || field == "" {
			return err
		}
		if phase := object.Status.Phase; phase.Finished() {
			return fmt.Errorf("the Session has finished (%s) and will not change; start another with kubectl rig run", phase)
		}
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": object.ResourceVersion},
			"spec":     map[string]any{field: value},
		})
		if err != nil {
			return err
		}
		return s.client.rest.Patch(types.MergePatchType).Namespace(s.key.Namespace).Resource(Sessions).Name(s.key.Name).
			Param("fieldManager", FieldManager).Body(patch).Do(ctx).Error()
	})
}

// sign puts the user's name on a decision, where the cluster will say it.
func (c *Client) sign(ctx context.Context, given control.Control) (control.Control, error) {
	decision, ok := given.(control.Decision)
	if !ok {
		return given, nil
	}
	review, err := c.reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		return decision, nil
	}
	if err != nil {
		return nil, fmt.Errorf("ask who the user is: %w", err)
	}
	decision.By = review.Status.UserInfo.Username
	return decision, nil
}

// edit returns the field to write, or "" if the spec says it already.
func edit(object *v1alpha1.Session, c control.Control) (field string, value any, err error) {
	spec := object.Spec
	flag := func(name string, has, want bool) (string, any, error) {
		if has == want {
			return "", nil, nil
		}
		return name, want, nil
	}
	switch c := c.(type) {
	case control.Cancel:
		return flag("cancel", spec.Cancel, true)
	case control.Suspend:
		return flag("suspend", spec.Suspend, bool(c))
	case control.Interactive:
		return flag("interactive", spec.Interactive, bool(c))
	case control.CloseAgent:
		if slices.Contains(spec.CloseAgents, string(c.ID)) {
			return "", nil, nil
		}
		return "closeAgents", append(spec.CloseAgents, string(c.ID)), nil
	case control.Message:
		return addMessage(object, c)
	case control.Decision:
		return addDecision(spec.Approvals, c)
	default:
		return "", nil, fmt.Errorf("a Session's spec has no field for %T", c)
	}
}

// addMessage also drops the command line's own messages once they are in the
// journal, so that a long conversation never outgrows the spec.
func addMessage(object *v1alpha1.Session, m control.Message) (string, any, error) {
	accepted, messages := object.Status.AcceptedMessages, object.Spec.Messages
	if slices.Contains(accepted, m.ID) || slices.ContainsFunc(messages, func(other v1alpha1.Message) bool { return other.ID == m.ID }) {
		return "", nil, nil
	}
	messages = slices.DeleteFunc(messages, func(other v1alpha1.Message) bool {
		return strings.HasPrefix(other.ID, run.MessagePrefix) && slices.Contains(accepted, other.ID)
	})
	return "messages", append(messages, v1alpha1.Message{ID: m.ID, Text: m.Text, Primer: string(m.Primer), Interrupt: m.Interrupt}), nil
}

func addDecision(approvals []v1alpha1.Approval, d control.Decision) (string, any, error) {
	approval := v1alpha1.Approval{ID: d.ID, Decision: v1alpha1.DecisionDeny, Reason: d.Reason, By: d.By}
	if d.Approve {
		approval.Decision = v1alpha1.DecisionApprove
	}
	switch i := slices.IndexFunc(approvals, func(other v1alpha1.Approval) bool { return other.ID == d.ID }); {
	case i < 0:
		return "approvals", append(approvals, approval), nil
	case approvals[i].Decision == approval.Decision:
		return "", nil, nil
	default:
		return "", nil, fmt.Errorf("user %q decided first, and that holds: %s", approvals[i].By, approvals[i].Decision)
	}
}
