package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

// Connector reaches servers from this machine, through a proxy if one is given.
// Its keys come from the Bundle's Secrets and, ahead of those, from fromEnv,
// whose entries are SECRET/KEY=VARIABLE.
func (b *Bundle) Connector(fromEnv []string, proxy string) (*connect.Connector, error) {
	s := secrets{documents: b.secrets, fromEnv: map[connect.SecretKey][]byte{}}
	for _, entry := range fromEnv {
		// No error repeats what follows the "=", which by mistake may be the key itself.
		reference, variable, hasVariable := strings.Cut(entry, "=")
		name, key, hasKey := strings.Cut(reference, "/")
		if !hasVariable || !hasKey {
			return nil, errors.New("--secret-env takes SECRET/KEY=VARIABLE, such as model/apiKey=OPENAI_API_KEY")
		}
		value := os.Getenv(variable)
		if value == "" {
			return nil, fmt.Errorf("the variable that --secret-env names for %s is empty or not set; export it, and give its name without a $", reference)
		}
		s.fromEnv[connect.SecretKey{Name: name, Key: key}] = []byte(value)
	}
	return connect.New(connect.Options{Secrets: s, Proxy: proxy, Unguarded: true})
}

type secrets struct {
	documents map[key]source.Document
	fromEnv   map[connect.SecretKey][]byte
}

func (s secrets) Value(_ context.Context, namespace string, ref connect.SecretKey) ([]byte, error) {
	if value, ok := s.fromEnv[ref]; ok {
		return value, nil
	}
	document, exists := s.documents[key{kindSecret, namespace, ref.Name}]
	var secret corev1.Secret
	if exists {
		if runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object.Object, &secret) != nil {
			return nil, fmt.Errorf("%s cannot be read; put base64 under data, or quoted text under stringData", document)
		}
	}
	if value, ok := secret.StringData[ref.Key]; ok {
		return []byte(value), nil
	}
	if value, ok := secret.Data[ref.Key]; ok {
		return value, nil
	}
	return nil, missingSecretError{&connect.MissingSecretError{Namespace: namespace, SecretKey: ref, KeyOnly: exists}}
}

// missingSecretError gives the mend for a machine with no cluster.
type missingSecretError struct{ cause *connect.MissingSecretError }

func (e missingSecretError) Unwrap() error { return e.cause }

func (e missingSecretError) Error() string {
	return fmt.Sprintf("the manifests have no key %q of Secret %q in namespace %q; add its manifest with -f, or pass --secret-env %[2]s/%[1]s=VARIABLE",
		e.cause.Key, e.cause.Name, e.cause.Namespace)
}
