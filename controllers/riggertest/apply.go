package riggertest

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

// Apply applies manifests to Namespace, whichever namespace they name, on the
// server side and with Loops before Rigs before Sessions. Every model connection
// in them is replaced by one to Model, so no provider is called and no key is needed.
func (e *Env) Apply(manifests string) {
	e.t.Helper()
	documents, err := source.Read("manifests", strings.NewReader(manifests))
	must(e.t, err, "read the manifests")
	e.apply(documents)
}

// ApplyFiles is Apply for files and folders.
func (e *Env) ApplyFiles(paths ...string) {
	e.t.Helper()
	documents, err := source.Load(os.Stdin, paths...)
	must(e.t, err, "read the manifests")
	e.apply(documents)
}

// Redirect makes later calls of Apply point each MCP server or remote agent whose
// url is from at a test's own server, and drop its references to Secrets.
func (e *Env) Redirect(from, to string) { e.redirects[from] = to }

func (e *Env) apply(documents []source.Document) {
	e.t.Helper()
	must(e.t, source.Err(documents), "read the manifests")
	rank := func(d source.Document) int {
		return slices.Index([]string{"Loop", "Rig", "Session"}, d.Object.GetKind())
	}
	slices.SortStableFunc(documents, func(a, b source.Document) int { return cmp.Compare(rank(a), rank(b)) })

	for _, document := range documents {
		object := document.Object
		if document.Typed != nil {
			e.localize(document.Typed)
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(document.Typed)
			must(e.t, err, "encode "+document.String())
			object = &unstructured.Unstructured{Object: fields}
		} else if !e.serves(object) {
			e.t.Logf("passing over %s, whose kind this cluster does not serve", document)
			continue
		}
		object.SetNamespace(e.Namespace)
		err := e.Cluster.Client.Apply(e.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("riggertest"), client.ForceOwnership)
		must(e.t, err, "apply "+document.String())
	}
}

func (e *Env) serves(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	_, err := e.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return !meta.IsNoMatchError(err)
}

// localize gives every Rig a connection to Model, which its Loops inherit, and
// replaces the connections of those that have their own.
func (e *Env) localize(object runtime.Object) {
	switch object := object.(type) {
	case *v1alpha1.Rig:
		spec := &object.Spec
		spec.Model = cmp.Or(spec.Model, &v1alpha1.Model{})
		spec.Model.BaseURL = e.ModelURL
		e.localizeModel(spec.Model)
		if classifier := spec.Hustles.Classifier; classifier != nil {
			e.localizeModel(classifier.Model)
		}
	case *v1alpha1.Loop:
		spec := &object.Spec
		e.localizeModel(spec.Model)
		for _, mode := range spec.Modes {
			e.localizeModel(mode.Model)
		}
		for i := range spec.Runtimes {
			e.localizeModel(&spec.Runtimes[i].Model)
		}
		for i := range spec.MCPServers {
			e.redirect(&spec.MCPServers[i].Endpoint)
		}
		if spec.Remote != nil {
			e.redirect(&spec.Remote.Endpoint)
		}
	}
}

func (e *Env) localizeModel(model *v1alpha1.Model) {
	if model != nil && manifest.HasConnection(model.Connection) {
		model.Connection = v1alpha1.Connection{Provider: model.Provider, BaseURL: e.ModelURL}
	}
}

func (e *Env) redirect(endpoint *v1alpha1.Endpoint) {
	if to, ok := e.redirects[endpoint.URL]; ok {
		plain := slices.DeleteFunc(endpoint.Headers, func(h v1alpha1.Header) bool { return h.SecretRef != nil })
		*endpoint = v1alpha1.Endpoint{URL: to, Headers: plain}
	}
}
