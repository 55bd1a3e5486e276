package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/runtime/event"
	"github.com/rigger-dev/rigger/runtime/session"
)

// A log is lines of JSON: records in their stored form, drafts, and last a Status,
// without which the log was cut off. Blank lines keep the connection alive.
const (
	kindDraft  = "Draft"
	kindStatus = "Status"
)

// recordPrefix begins the stored form of every record.
var recordPrefix = []byte(`{"v":`)

type draftLine struct {
	Kind string `json:"kind"`
	session.Draft
}

// EncodeLine returns the line of a log for a record, or for a draft that is
// wrapped in one. It has no newline.
func EncodeLine(record event.Record) ([]byte, error) {
	if draft, ok := record.Event.(session.Draft); ok {
		return json.Marshal(draftLine{kindDraft, draft})
	}
	return record.MarshalJSON()
}

// decodeLine turns a Status into its error or, if it tells of success, io.EOF.
func decodeLine(line []byte) (record event.Record, err error) {
	if bytes.HasPrefix(line, recordPrefix) {
		err = record.UnmarshalJSON(line)
		return record, err
	}
	var other struct {
		metav1.Status
		session.Draft
	}
	switch err := json.Unmarshal(line, &other); {
	case err != nil:
		return record, fmt.Errorf("decode a line of the log: %w", err)
	case other.Kind == kindDraft:
		return event.Record{Agent: other.Agent, Event: other.Draft}, nil
	case other.Kind != kindStatus:
		return record, fmt.Errorf("the log has a line of kind %q; use a client as new as the operator", other.Kind)
	case other.Status.Status == metav1.StatusSuccess:
		return record, io.EOF
	default:
		return record, &apierrors.StatusError{ErrStatus: other.Status}
	}
}
