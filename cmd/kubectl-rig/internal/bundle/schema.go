package bundle

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rigger-dev/rigger/config"
)

// schemas holds those of the shipped CRDs.
type schemas map[schema.GroupVersionKind]kindSchemas

type kindSchemas struct {
	structure *structuralschema.Structural
	validator validation.SchemaValidator
}

var loadSchemas = sync.OnceValues(func() (schemas, error) {
	crds, err := config.CRDs()
	all := schemas{}
	for _, crd := range crds {
		err = errors.Join(err, all.add(crd))
	}
	return all, err
})

func (s schemas) add(crd *apiextensionsv1.CustomResourceDefinition) error {
	for _, version := range crd.Spec.Versions {
		var props apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
			return err
		}
		structure, err := structuralschema.NewStructural(&props)
		if err != nil {
			return err
		}
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		s[kind] = kindSchemas{structure, validation.NewSchemaValidatorFromOpenAPI(structure.ToKubeOpenAPI())}
	}
	return nil
}

// check drops an object's status and nulls, as an API server does on a create,
// and returns what its schema refuses.
func (s schemas) check(object *unstructured.Unstructured) field.ErrorList {
	if object == nil {
		return nil
	}
	kind, known := s[object.GroupVersionKind()]
	if !known {
		return nil
	}
	delete(object.Object, "status")
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, kind.structure)
	violations := validation.ValidateCustomResource(nil, object.Object, kind.validator)
	slices.SortStableFunc(violations, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return violations
}
