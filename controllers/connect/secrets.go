package connect

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// secretAge is how long a rotated value may stay in use.
const secretAge = 30 * time.Second

// SecretKey names one key of a Secret.
type SecretKey struct {
	Name string
	Key  string
}

// Secrets is a source of Secret values. It is asked for every request.
type Secrets interface {
	// Value returns a value that the caller must not change. A Secret or key that
	// is absent gives a *MissingSecretError.
	Value(ctx context.Context, namespace string, key SecretKey) ([]byte, error)
}

// MissingSecretError reports a Secret, or a key of one, that does not exist.
type MissingSecretError struct {
	Namespace string
	SecretKey
	// KeyOnly is set if the Secret exists and lacks the key.
	KeyOnly bool
}

func (e *MissingSecretError) Error() string {
	if e.KeyOnly {
		return fmt.Sprintf("Secret %q in namespace %q has no key %q; add the key or refer to another", e.Name, e.Namespace, e.Key)
	}
	return fmt.Sprintf("Secret %q does not exist in namespace %q; create it with the key %q", e.Name, e.Namespace, e.Key)
}

// ClusterSecrets reads Secrets from the API server. It keeps a value for 30
// seconds or until a server refuses it, and for as long after that as the API
// server fails to answer.
type ClusterSecrets struct {
	cache *cache[*corev1.Secret]
}

// NewClusterSecrets returns Secrets that come from an uncached reader.
func NewClusterSecrets(reader client.Reader) *ClusterSecrets {
	return &ClusterSecrets{cache: newCache(func(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
		var secret corev1.Secret
		if err := reader.Get(ctx, key, &secret); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return &corev1.Secret{Data: secret.Data}, nil
	})}
}

// expire has a Connection's Secrets read again at their next use.
func (s *ClusterSecrets) expire(conn Connection) {
	for _, key := range conn.Secrets() {
		s.cache.expire(client.ObjectKey{Namespace: conn.Namespace, Name: key.Name})
	}
}

// Value implements Secrets.
func (s *ClusterSecrets) Value(ctx context.Context, namespace string, key SecretKey) ([]byte, error) {
	missing := MissingSecretError{Namespace: namespace, SecretKey: key}
	// A miss is looked at again sooner, since someone is probably mending it.
	for _, maxAge := range [...]time.Duration{secretAge, absenceAge} {
		secret, err := s.cache.get(ctx, client.ObjectKey{Namespace: namespace, Name: key.Name}, maxAge)
		if err != nil {
			return nil, fmt.Errorf("read Secret %q: %w", key.Name, err)
		}
		if missing.KeyOnly = secret != nil; secret == nil {
			continue
		}
		if value, ok := secret.Data[key.Key]; ok {
			return value, nil
		}
	}
	return nil, new(missing)
}
