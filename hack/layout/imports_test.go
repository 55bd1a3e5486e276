// Package layout_test holds the repository to its layering, and its docs to their links.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../.."
	module = "github.com/rigger-dev/rigger/"
)

func TestImportsRunOneWay(t *testing.T) {
	below := map[string][]string{
		"api":         nil,
		"runtime":     nil,
		"config":      nil,
		"controllers": {"api", "runtime", "config"},
		"cmd":         {"controllers", "api", "runtime", "config"},
	}
	for layer, permitted := range below {
		for file, paths := range imports(t, layer) {
			isTest := strings.HasSuffix(file, "_test.go")
			for _, path := range paths {
				rest, own := strings.CutPrefix(path, module)
				target, _, _ := strings.Cut(rest, "/")
				// A command's tests may start a local cluster.
				startsCluster := isTest && layer == "cmd" && target == "hack"
				assert.True(t, !own || target == layer || slices.Contains(permitted, target) || startsCluster, "%s imports %s", file, path)
			}
		}
	}
}

func TestNothingOutsideImportsACommand(t *testing.T) {
	for file, paths := range imports(t, "hack") {
		for _, path := range paths {
			assert.False(t, strings.HasPrefix(path, module+"cmd/"), "%s imports %s", file, path)
		}
	}
}

func TestTheRuntimeKnowsNothingOfKubernetes(t *testing.T) {
	for file, paths := range imports(t, "runtime") {
		for _, path := range paths {
			assert.NotContains(t, path, "k8s.io/", file)
		}
	}
}

func TestTheAPINeedsOnlyAPIMachinery(t *testing.T) {
	for file, paths := range imports(t, "api") {
		for _, path := range paths {
			host, _, _ := strings.Cut(path, "/")
			if strings.Contains(host, ".") && !strings.HasSuffix(file, "_test.go") {
				assert.True(t, strings.HasPrefix(path, "k8s.io/apimachinery/"), "%s imports %s", file, path)
			}
		}
	}
}

// imports maps each Go file below a folder to what it imports, whatever its build tags.
func imports(t *testing.T, folder string) map[string][]string {
	t.Helper()
	byFile := map[string][]string{}
	for _, file := range files(t, folder, ".go") {
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range parsed.Imports {
			byFile[file] = append(byFile[file], strings.Trim(spec.Path.Value, `"`))
		}
	}
	return byFile
}

// files lists the repository's own files of one extension below a folder.
func files(t *testing.T, folder, extension string) (found []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(root), folder, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains([]string{"bin", "dist", "node_modules"}, entry.Name()) || file != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case filepath.Ext(file) == extension:
			found = append(found, file)
		}
		return nil
	}))
	require.NotEmpty(t, found, "no %s file under %s", extension, folder)
	return found
}
