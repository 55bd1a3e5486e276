package transcript

import (
	"bytes"
	"encoding/json"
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

// These tell the lines apart, so that a record is decoded only once.
var (
	draftPrefix  = []byte(`{"kind":"` + kindDraft + `"`)
	statusPrefix = []byte(`{"kind":"` + kindStatus + `"`)
)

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
	switch {
	case bytes.HasPrefix(line, draftPrefix):
		var draft session.Draft
		err = json.Unmarshal(line, &draft)
		record = event.Record{Agent: draft.Agent, Event: draft}
	case bytes.HasPrefix(line, statusPrefix):
		err = decodeStatus(line)
	default:
		err = record.UnmarshalJSON(line)
	}
	return record, err
}

func decodeStatus(line []byte) error {
	var status metav1.Status
	if err := json.Unmarshal(line, &status); err != nil {
		return err
	}
	if status.Status == metav1.StatusSuccess {
		return io.EOF
	}
	return &apierrors.StatusError{ErrStatus: status}
}
