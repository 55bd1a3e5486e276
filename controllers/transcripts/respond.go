package transcripts

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
	"github.com/rigger-dev/rigger/runtime/journal"
)

var resource = transcript.GroupVersion.WithResource(transcript.Resource).GroupResource()

var (
	errUnsupported = failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed,
		"one can only get a transcript, its log or its answer, by the name of its Session; to find names, list Sessions")
	errStopping = apierrors.NewServiceUnavailable("the operator is stopping; ask again for the records after the last one received")
)

func failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func notFound(name, message string) error {
	err := apierrors.NewNotFound(resource, name)
	err.ErrStatus.Message = message
	return err
}

// statusOf says how a request has ended. An error that is not the API's own comes
// from the store.
func statusOf(err error) metav1.Status {
	status := metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusOK}
	switch known, ok := errors.AsType[*apierrors.StatusError](err); {
	case ok:
		status = known.Status()
	case errors.Is(err, journal.ErrNotFound):
		status = failure(http.StatusGone, metav1.StatusReasonGone, "the store lacks this Session's journal; bring back the store that holds it").Status()
	case errors.Is(err, journal.ErrCorrupt), errors.Is(err, journal.ErrNewerFormat):
		status = apierrors.NewInternalError(err).Status()
	case err != nil:
		status = apierrors.NewServiceUnavailable(fmt.Sprintf("the store cannot be read now: %v", err)).Status()
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return status
}

func writeError(w http.ResponseWriter, err error) {
	status := statusOf(err)
	writeJSON(w, int(status.Code), status)
}

func writeJSON(w http.ResponseWriter, code int, body any) {
	setContentType(w, "application/json")
	w.WriteHeader(code)
	// It fails only if the reader has gone.
	_ = json.NewEncoder(w).Encode(body)
}

// setContentType keeps a browser behind `kubectl proxy` from running a model's text.
func setContentType(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
}
