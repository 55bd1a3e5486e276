package resolve

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

const (
	// admittedTTL outlasts the way from the webhook to the first reconcile.
	admittedTTL = 30 * time.Second
	// editLands outlasts the way of an edit from the webhook to etcd.
	editLands = 2 * time.Second
)

// RigOf names the Rig of a Session.
func RigOf(session *v1alpha1.Session) types.NamespacedName {
	return types.NamespacedName{Namespace: session.Namespace, Name: session.Spec.Rig}
}

// ForAdmission returns the Rig to judge a new Session by, or nil if it does not
// exist. It begins the live read that ForSession will use, and waits for it unless
// the previous read is still good and finds no fault. Then the read overlaps the
// storing of the Session.
func (r *Resolver) ForAdmission(ctx context.Context, session *v1alpha1.Session) (*manifest.Build, error) {
	key := RigOf(session)
	if !manifest.ValidName(key.Name) {
		return nil, nil
	}
	last, live := r.unedited(key), r.readSince(key, time.Now())
	r.admitted.Set(session.UID, live, admittedTTL)
	if fits(session, last) {
		return last, nil
	}
	return live.wait(ctx)
}

// ForSession returns the Rig that a Session should start on, or nil if it does not
// exist. It always comes from a live read that is no older than the Session.
func (r *Resolver) ForSession(ctx context.Context, session *v1alpha1.Session) (*manifest.Build, error) {
	noted, _ := r.admitted.Get(session.UID)
	r.admitted.Delete(session.UID)
	// A Session that was edited or does not fit may be waiting for a later Rig.
	if atAdmission, ok := noted.(*read); ok && session.Generation == 1 {
		if build, err := atAdmission.wait(ctx); err == nil && fits(session, build) {
			return build, nil
		}
	}
	return r.Resolve(ctx, RigOf(session), time.Now())
}

func fits(session *v1alpha1.Session, build *manifest.Build) bool {
	return build != nil && len(manifest.CheckFit(session.Spec, build)) == 0
}

// NoteEdit says that some Rig or Loop has changed, or is about to.
func (r *Resolver) NoteEdit() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edited = time.Now()
}

// unedited returns the last read of a Rig, if nothing can have changed since.
func (r *Resolver) unedited(key types.NamespacedName) *manifest.Build {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.rigs[key]; r.Sole && t != nil && t.last != nil && t.last.began.Sub(r.edited) > editLands {
		return t.last.build
	}
	return nil
}
