package devcluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/controllers/transcripts/transcripttest"
)

// routeTranscripts gives the APIService, if one is installed, the balancer's port.
func (o *Operator) routeTranscripts(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"spec":{"service":{"port":%d}}}`, port(o.balancer.listener))
	err := o.plane.Client.Patch(ctx, transcripttest.APIService(), client.RawPatch(types.MergePatchType, patch), client.FieldOwner("devcluster"))
	return client.IgnoreNotFound(err)
}

// AwaitTranscripts waits until the API server serves the transcript API, if that
// is installed.
func (o *Operator) AwaitTranscripts(ctx context.Context) error {
	return client.IgnoreNotFound(transcripttest.Await(ctx, o.plane.Config, o.plane.Client))
}
