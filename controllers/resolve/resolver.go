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

const maxRestored = 64

// Resolver reads and builds Rigs. It is safe for concurrent use.
type Resolver struct {
	// Sole says that no other process admits edits of Rigs and Loops, so that this
	// one hears of each through NoteEdit before it is stored.
	Sole bool

	reader client.Reader
	env    manifest.Environment

	mu   sync.Mutex
	rigs map[types.NamespacedName]*tracker
	// edited is when a Rig or Loop last changed, or was about to.
	edited time.Time

	admitted *cache.Expiring // Session UID to *read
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
	return r.readSince(key, notBefore).wait(ctx)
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
