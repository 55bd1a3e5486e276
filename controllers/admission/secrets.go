package admission

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
)

var specPath = field.NewPath("spec")

// part is a piece of a spec that decides where its Secrets are sent, and what for.
type part struct {
	path    *field.Path
	value   any
	secrets []string
}

func newPart(path *field.Path, value any, headers []v1alpha1.Header, refs ...*v1alpha1.SecretKeyRef) part {
	for _, header := range headers {
		refs = append(refs, header.SecretRef)
	}
	p := part{path: path, value: value}
	for _, ref := range refs {
		if ref != nil && manifest.ValidName(ref.Name) && !slices.Contains(p.secrets, ref.Name) {
			p.secrets = append(p.secrets, ref.Name)
		}
	}
	return p
}

func modelPart(path *field.Path, model *v1alpha1.Model) part {
	if model == nil {
		return part{}
	}
	return newPart(path.Child("model"), model, model.Headers, model.APIKeySecretRef, model.CASecretRef)
}

func loopParts(spec v1alpha1.LoopSpec) []part {
	parts := []part{modelPart(specPath, spec.Model)}
	for i, mode := range spec.Modes {
		parts = append(parts, modelPart(specPath.Child("modes").Index(i), mode.Model))
	}
	for i, runtime := range spec.Runtimes {
		parts = append(parts, modelPart(specPath.Child("runtimes").Index(i), &runtime.Model))
	}
	for i, server := range spec.MCPServers {
		parts = append(parts, newPart(specPath.Child("mcpServers").Index(i), server, server.Headers, server.TokenSecretRef, server.CASecretRef))
	}
	if remote := spec.Remote; remote != nil {
		parts = append(parts, newPart(specPath.Child("remote"), remote, remote.Headers, remote.TokenSecretRef, remote.CASecretRef))
	}
	return parts
}

func rigParts(spec v1alpha1.RigSpec) []part {
	parts := []part{modelPart(specPath, spec.Model)}
	if classifier := spec.Hustles.Classifier; classifier != nil {
		parts = append(parts, modelPart(specPath.Child("hustles", "classifier"), classifier.Model))
	}
	return parts
}

// checkSecrets demands the right to get every Secret of a part that is new or
// changed. Any change counts: a new URL would send the old Secret somewhere else.
func (r reviewer) checkSecrets(ctx context.Context, old, parts []part) (problems manifest.Problems, err error) {
	allowed := map[string]bool{}
	for _, p := range parts {
		if len(p.secrets) == 0 || slices.ContainsFunc(old, func(o part) bool { return reflect.DeepEqual(o.value, p.value) }) {
			continue
		}
		for _, secret := range p.secrets {
			if _, asked := allowed[secret]; !asked {
				allowed[secret], err = r.allows(ctx, authorizationv1.ResourceAttributes{Verb: "get", Version: "v1", Resource: "secrets", Name: secret})
				if err != nil {
					return nil, err
				}
			}
			if !allowed[secret] {
				problems = append(problems, manifest.Problem{
					Class: manifest.Invalid, Kind: kindSecretForbidden, Field: p.path.String(),
					Message: fmt.Sprintf("this refers to Secret %q, which user %q may not get; obtain that right, or leave this part to someone who has it",
						secret, request(ctx).UserInfo.Username),
				})
			}
		}
	}
	return problems, nil
}
