// Package resolve gives Rigs with their Loops as the API server holds them, not
// as a cache remembers them, at little cost for each Session: concurrent callers
// share reads, and a rig is built again only when one of its objects changes.
package resolve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

const (
	maxRestored = 64
	// admittedTTL outlasts the way from the webhook to the first reconcile.
	admittedTTL = 30 * time.Second
)

// Resolver reads and builds Rigs. It is safe for concurrent use.
type Resolver struct {
	reader client.Reader
	env    manifest.Environment

	mu   sync.Mutex
	rigs map[types.NamespacedName]*tracker

	admitted *cache.Expiring // Session UID to *manifest.Build
	restored *lru.Cache      // pin to *manifest.Build
}

// New returns a Resolver on an uncached reader. Each rig is built in env, with
// the namespace of its Rig.
func New(reader client.Reader, env manifest.Environment) *Resolver {
	return &Resolver{
		reader:   reader,
		env:      env,
		rigs:     map[types.NamespacedName]*tracker{},
		admitted: cache.NewExpiring(),
		restored: lru.New(maxRestored),
	}
}

// Ceilings returns the operator's ceilings.
func (r *Resolver) Ceilings() manifest.Ceilings { return r.env.Ceilings }

// Resolve returns a Rig with its Loops as stored at notBefore or later. The
// build is nil if the Rig does not exist.
func (r *Resolver) Resolve(ctx context.Context, key types.NamespacedName, notBefore time.Time) (*manifest.Build, error) {
	if !manifest.ValidName(key.Name) {
		return nil, nil
	}
	read := r.readSince(key, notBefore)
	select {
	case <-read.done:
		return read.build, read.err
	case <-ctx.Done():
		return nil, fmt.Errorf("read Rig %s: %w", key, context.Cause(ctx))
	}
}

// Admitted notes the build that a new Session passed every check against, so that
// the read made for the webhook serves ForSession too.
func (r *Resolver) Admitted(session types.UID, build *manifest.Build) {
	r.admitted.Set(session, build, admittedTTL)
}

// ForSession returns the Rig that a Session should start on, which is never older
// than the Session. The build is nil if the Rig does not exist.
func (r *Resolver) ForSession(ctx context.Context, session *v1alpha1.Session) (*manifest.Build, error) {
	if noted, ok := r.admitted.Get(session.UID); ok {
		r.admitted.Delete(session.UID)
		// After an edit, the Session may be waiting for another revision.
		if build, ok := noted.(*manifest.Build); ok && session.Generation == 1 {
			return build, nil
		}
	}
	return r.Resolve(ctx, types.NamespacedName{Namespace: session.Namespace, Name: session.Spec.Rig}, time.Now())
}

// Check builds a Rig that is not stored yet with its Loops as they are stored now.
func (r *Resolver) Check(ctx context.Context, rig *v1alpha1.Rig) (*manifest.Build, error) {
	loops, err := r.readLoops(ctx, rig.Namespace, rig.Spec.Loops, r.knownLoops(client.ObjectKeyFromObject(rig)))
	if err != nil {
		return nil, err
	}
	return manifest.NewBundle(rig, loops).Build(manifest.Environment{Ceilings: r.env.Ceilings}), nil
}

// pin identifies the definitions that Sessions of a namespace have pinned.
type pin struct {
	namespace string
	digest    [sha256.Size]byte
}

// Restore builds the definitions that a Session pinned in its journal, whatever
// the ceilings are now. The build has a Definition.
func (r *Resolver) Restore(namespace, source string) (*manifest.Build, error) {
	key := pin{namespace, sha256.Sum256([]byte(source))}
	cached, _ := r.restored.Get(key)
	if build, ok := cached.(*manifest.Build); ok {
		return build, nil
	}
	bundle, err := manifest.ParseBundle(source)
	if err != nil {
		return nil, err
	}
	env := r.env
	env.Namespace, env.Ceilings = namespace, manifest.Ceilings{}
	build := bundle.Build(env)
	if build.Definition == nil {
		return nil, fmt.Errorf("build the pinned definitions: %s", build.Problems.Blocking().Summary())
	}
	r.restored.Add(key, build)
	return build, nil
}
