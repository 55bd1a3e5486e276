package bundle

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/connect"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/tool"
)

const (
	kindToolsUnavailable = "ToolUnavailable"
	listTimeout          = 30 * time.Second
	parallelLoops        = 8
)

// CheckTools asks the MCP servers of each sound Loop for their tools, and adds to
// the Report those that cannot be reached or lack a tool that the Loop names.
func (b *Bundle) CheckTools(ctx context.Context, connector *connect.Connector) error {
	var group errgroup.Group
	group.SetLimit(parallelLoops)
	for _, o := range b.objects {
		if loop, ok := o.Typed.(*v1alpha1.Loop); ok && len(loop.Spec.MCPServers) > 0 && len(o.problems.Blocking()) == 0 {
			group.Go(func() error {
				o.checkTools(ctx, loop, connector)
				return context.Cause(ctx)
			})
		}
	}
	return group.Wait()
}

func (o *object) checkTools(ctx context.Context, loop *v1alpha1.Loop, connector *connect.Connector) {
	sets := manifest.ToolSets(loop.Spec.MCPServers, manifest.Environment{Namespace: o.namespace, Connector: connector})
	for i, set := range sets {
		path := field.NewPath("spec", "mcpServers").Index(i).String()
		switch tools, err := list(ctx, set); {
		case err != nil:
			o.fail(kindToolsUnavailable, path, "%v", err)
		case len(tools) == 0:
			o.problems = append(o.problems, manifest.Problem{
				Class: manifest.Advisory, Kind: kindToolsUnavailable, Field: path, Message: "the allowlist matches none of the server's tools; correct it or remove the server",
			})
		}
	}
}

func list(ctx context.Context, set tool.Set) ([]tool.Definition, error) {
	const session identity.SessionID = "validate"
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	if releaser, ok := set.(tool.Releaser); ok {
		defer releaser.Release(session)
	}
	return set.List(ctx, session)
}
