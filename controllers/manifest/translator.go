package manifest

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/inference"
)

// maxRawBytes bounds the fields of free-form JSON, which a schema cannot.
const maxRawBytes = 64 << 10

var specPath = field.NewPath("spec")

// assembly holds what the objects of one build share.
type assembly struct {
	Environment
	// clients has one client for each connection, however many Loops use it.
	clients     map[string]inference.Client
	connections []connect.Connection
	connected   map[string]bool
}

func newAssembly(env Environment) *assembly {
	return &assembly{Environment: env, clients: map[string]inference.Client{}, connected: map[string]bool{}}
}

// translator translates one object. It goes on after a problem, so that one pass
// finds them all.
type translator struct {
	*assembly
	problems Problems
	// addresses maps each part to where it connects, which the runtime cannot see.
	addresses map[string]string
}

func (a *assembly) translator() *translator {
	return &translator{assembly: a, addresses: map[string]string{}}
}

func (t *translator) invalid(kind string, path *field.Path, format string, args ...any) {
	t.problems.add(Invalid, kind, path, format, args...)
}

// fingerprint feeds the addresses into a revision, so its form must never change.
func (t *translator) fingerprint() string {
	if len(t.addresses) == 0 {
		return ""
	}
	return encode(t.addresses)
}

func (t *translator) duration(path *field.Path, text v1alpha1.Duration) time.Duration {
	d, err := text.Parse()
	if err != nil || d < 0 {
		t.invalid(kindInvalidDuration, path, "%q is not a length of time; write it like 90s, 5m or 1h30m", text)
		return 0
	}
	return d
}

func (t *translator) count(kind string, path *field.Path, n int32) int {
	if n < 0 {
		t.invalid(kind, path, "%d is negative; use a positive number, or 0 for the default", n)
		return 0
	}
	return int(n)
}

// object gives free-form JSON one spelling, whether a file or an API server supplied it.
func (t *translator) object(kind string, path *field.Path, raw *runtime.RawExtension) json.RawMessage {
	if raw == nil || raw.Raw == nil {
		return nil
	}
	var fields map[string]any
	if err := utiljson.Unmarshal(raw.Raw, &fields); err != nil {
		t.invalid(kind, path, "this is not a JSON object; write it as a mapping")
		return nil
	}
	text := encode(fields)
	if len(text) > maxRawBytes {
		t.invalid(kindTooLarge, path, "this is %d bytes of JSON; cut it to %d", len(text), maxRawBytes)
		return nil
	}
	return json.RawMessage(text)
}

// encode is for values that were decoded from JSON, which always encode.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func agentNames(names []string) []identity.AgentName {
	converted := make([]identity.AgentName, len(names))
	for i, name := range names {
		converted[i] = identity.AgentName(name)
	}
	return converted
}
