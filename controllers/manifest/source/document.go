package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
)

// Document is one object of a file, or a part of a file that could not be parsed.
type Document struct {
	File string
	// Position counts the documents of the file from 1. The items of a List share one.
	Position int
	// Line is where the document starts in the file, from 1.
	Line int
	// Object is the object as written, of any kind. It is nil if it could not be parsed.
	Object *unstructured.Unstructured
	// Typed is a *v1alpha1.Loop, Rig or Session. It is nil for other kinds, and
	// where a value has the wrong type.
	Typed runtime.Object
	// Errors holds bad syntax and, in Rigger's kinds, every unknown or repeated field.
	Errors []error
}

// String says where the document is, and which object it holds.
func (d Document) String() string {
	if d.Object == nil || d.Object.GetKind() == "" {
		return fmt.Sprintf("%s, document %d", d.File, d.Position)
	}
	return fmt.Sprintf("%s, %s %q", d.File, d.Object.GetKind(), d.Object.GetName())
}

// Err joins the Errors of all the documents, each with its place.
func Err(documents []Document) error {
	var errs []error
	for _, document := range documents {
		for _, err := range document.Errors {
			errs = append(errs, fmt.Errorf("%s: %w", document, err))
		}
	}
	return errors.Join(errs...)
}

func parse(text []byte, firstLine int) []Document {
	var value any
	data, err := yaml.YAMLToJSON(text)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, &value)
	}
	if err != nil {
		return []Document{{Errors: []error{inFile(err.Error()+likelyCause(text), firstLine)}}}
	}
	documents := flatten(value)
	if i := slices.IndexFunc(documents, func(d Document) bool { return d.Typed != nil }); i >= 0 {
		// Only this parser tells a repeated key from one that overrides a merge.
		if repeated, ok := errors.AsType[*yamlv3.TypeError](yamlv3.Unmarshal(text, new(any))); ok {
			for _, message := range repeated.Errors {
				documents[i].Errors = append(documents[i].Errors, inFile(message+"; keep one", firstLine))
			}
		}
	}
	return documents
}

// likelyCause names what pasting leaves in a document, which a parser's message does not.
func likelyCause(text []byte) string {
	switch lines := "\n" + string(text); {
	case strings.Contains(lines, "\n```"):
		return "; remove the Markdown fence"
	case strings.Contains(lines, "\n\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(lines, "\u00a0"):
		return "; replace the no-break spaces with plain ones"
	default:
		return ""
	}
}

var lineNumber = regexp.MustCompile(`\bline \d+`)

// inFile counts a parser's line numbers from the top of the file.
func inFile(message string, firstLine int) error {
	return errors.New(lineNumber.ReplaceAllStringFunc(message, func(match string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(match, "line "))
		return fmt.Sprint("line ", firstLine+line-1)
	}))
}

func flatten(value any) (documents []Document) {
	fields, isMapping := value.(map[string]any)
	switch value.(type) {
	case nil, []any: // An empty document, or a JSON patch beside a kustomization.
		return nil
	}
	if !isMapping {
		return []Document{{Errors: []error{errors.New("this is not a manifest; it needs apiVersion, kind and metadata")}}}
	}
	object := &unstructured.Unstructured{Object: fields}
	items, isList := fields["items"].([]any)
	if !isList || !strings.HasSuffix(object.GetKind(), "List") {
		typed, errs := decode(object)
		return []Document{{Object: object, Typed: typed, Errors: errs}}
	}
	for _, item := range items {
		documents = append(documents, flatten(item)...)
	}
	return documents
}

func decode(object *unstructured.Unstructured) (runtime.Object, []error) {
	typed := map[string]runtime.Object{"Loop": &v1alpha1.Loop{}, "Rig": &v1alpha1.Rig{}, "Session": &v1alpha1.Session{}}[object.GetKind()]
	group, _, hasGroup := strings.Cut(object.GetAPIVersion(), "/")
	switch ours := group == v1alpha1.GroupVersion.Group; {
	case !ours && (typed == nil || hasGroup):
		return nil, nil
	case typed == nil:
		return nil, []error{fmt.Errorf("kind %q is unknown; use Loop, Rig or Session", object.GetKind())}
	case object.GetAPIVersion() != v1alpha1.GroupVersion.String():
		return nil, []error{fmt.Errorf("apiVersion %q is unknown; use %s", object.GetAPIVersion(), v1alpha1.GroupVersion)}
	}

	data, err := json.Marshal(object.Object)
	if err != nil {
		return nil, []error{err}
	}
	unknown, err := kjson.UnmarshalStrict(data, typed)
	if err != nil {
		return nil, []error{err}
	}
	for i, err := range unknown {
		unknown[i] = fmt.Errorf("%w; check its spelling and indentation", err)
	}
	return typed, unknown
}
