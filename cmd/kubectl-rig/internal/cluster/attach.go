package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/cmd/kubectl-rig/internal/run"
	"github.com/rigger-dev/rigger/runtime/control"
)

// ErrBusy refuses an exclusive run.
var ErrBusy = errors.New("the Rig has an unfinished run")

// Attach returns the Session of that name, and first creates it if need be. It
// reports whether the Session was there before. If exclusive, it creates none
// beside an unfinished Session of the same Rig.
func (c *Client) Attach(ctx context.Context, name string, spec v1alpha1.SessionSpec, exclusive bool) (_ *Session, existed bool, _ error) {
	object := &v1alpha1.Session{}
	err := c.retry(ctx, c.Patience, func() error {
		// Reading first also finds a create whose reply was lost, and needs no webhook.
		err := c.get(ctx, Sessions, name, object)
		if existed = err == nil; !apierrors.IsNotFound(err) {
			return err
		}
		if err := c.checkRig(ctx, spec); err != nil {
			return err
		}
		if exclusive {
			if err := c.checkAlone(ctx, name, spec.Rig); err != nil {
				return err
			}
		}
		err = c.rest.Post().Namespace(c.namespace).Resource(Sessions).Param("fieldManager", FieldManager).
			Body(&v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}).Do(ctx).Into(object)
		if existed = apierrors.IsAlreadyExists(err); existed {
			return c.get(ctx, Sessions, name, object)
		}
		return err
	})
	if err != nil {
		return nil, false, err
	}
	if err := run.Mismatch(name, object.Spec.Rig, object.Spec.Input, spec.Rig, spec.Input); err != nil {
		return nil, false, err
	}
	s := c.session(object)
	if spec.Interactive && !object.Spec.Interactive && !object.Status.Phase.Finished() {
		err = s.Steer(ctx, control.Interactive(true))
	}
	return s, existed, err
}

// checkRig keeps a mistyped name from leaving a Session that waits for ever. It
// is a courtesy, so it passes a user who may not read Rigs, or awaits a revision.
func (c *Client) checkRig(ctx context.Context, spec v1alpha1.SessionSpec) error {
	if spec.RigRevision != "" {
		return nil
	}
	if err := c.get(ctx, Rigs, spec.Rig, &v1alpha1.Rig{}); apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *Client) checkAlone(ctx context.Context, name, rig string) error {
	for next := ""; ; {
		var page v1alpha1.SessionList
		if err := c.rest.Get().Namespace(c.namespace).Resource(Sessions).Param("limit", "100").Param("continue", next).Do(ctx).Into(&page); err != nil {
			return err
		}
		for _, other := range page.Items {
			if other.Name != name && other.Spec.Rig == rig && !other.Status.Phase.Finished() {
				return fmt.Errorf("%w: Session %q; wait for it, or use kubectl rig cancel %[2]s", ErrBusy, other.Name)
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}
