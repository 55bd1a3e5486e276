package admission

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rigger-dev/rigger/controllers/manifest"
)

// maxWarnings keeps within the 4,096 characters of warnings that an API server relays.
const maxWarnings = 12

// verdict denies what is Invalid, and a Conflict unless the write is a dry run.
// It warns of everything else.
func verdict(ctx context.Context, problems manifest.Problems) (admission.Warnings, error) {
	var denials []string
	var warnings admission.Warnings
	strict := !dryRun(ctx)
	for _, problem := range problems {
		// An API server drops a warning that holds a line break.
		text := strings.Join(strings.Fields(problem.String()), " ")
		if problem.Class == manifest.Invalid || problem.Class == manifest.Conflict && strict {
			denials = append(denials, text)
		} else {
			warnings = append(warnings, text)
		}
	}
	if rest := len(warnings) - maxWarnings; rest > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("and %d more", rest))
	}

	// A plain error is a 403. Flux with force deletes an object refused as Invalid.
	switch len(denials) {
	case 0:
		return warnings, nil
	case 1:
		return warnings, errors.New(denials[0])
	default:
		return warnings, fmt.Errorf("%d problems:\n- %s", len(denials), strings.Join(denials, "\n- "))
	}
}

// undecided fails a write that could not be checked, in a way that invites a retry.
func undecided(err error) (admission.Warnings, error) {
	return nil, apierrors.NewInternalError(fmt.Errorf("the write could not be checked, so try again: %w", err))
}

func request(ctx context.Context) admission.Request {
	req, _ := admission.RequestFromContext(ctx) // Every validator is called with one.
	return req
}

func dryRun(ctx context.Context) bool {
	dry := request(ctx).DryRun
	return dry != nil && *dry
}
