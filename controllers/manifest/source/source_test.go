package source_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest/source"
)

const (
	head = "apiVersion: rigger.dev/v1alpha1\nkind: Loop\nmetadata: {name: a}\n"
	loop = head + "spec:\n  instructions: |\n    one\n    ---\n    two\n"
	json = `{"apiVersion": "rigger.dev/v1alpha1", "kind": "Loop", "metadata": {"name": "a"}, "spec": {"instructions": "one\n---\ntwo\n"}}`
)

func read(t *testing.T, text string) []source.Document {
	t.Helper()
	documents, err := source.Read("f.yaml", strings.NewReader(text))
	require.NoError(t, err)
	return documents
}

func TestFilesAsPeopleSaveThemAreRead(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(loop)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CR":                   strings.ReplaceAll("---\n"+loop+"---\n", "\n", "\r"),
		"CRLF":                 strings.ReplaceAll("---\n"+loop+"---\n", "\n", "\r\n"),
		"a byte order mark":    "\uFEFF---\n" + loop,
		"UTF-16":               utf16,
		"empty documents":      "# comment\n---\n--- # comment\n" + loop + "---\n\n",
		"JSON":                 json,
		"JSON with tabs":       strings.ReplaceAll(json, ", ", ",\n\t"),
		"a List":               `{"apiVersion": "v1", "kind": "List", "items": [` + json + `]}`,
		"an overridden anchor": head + "spec:\n  <<: {instructions: other}\n  instructions: \"one\\n---\\ntwo\\n\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			documents := read(t, text)
			require.NoError(t, source.Err(documents))
			require.Len(t, documents, 1)
			assert.Equal(t, "one\n---\ntwo\n", documents[0].Typed.(*v1alpha1.Loop).Spec.Instructions)
		})
	}
}

func TestOtherKindsAreKeptAsWritten(t *testing.T) {
	documents := read(t, "apiVersion: v1\nkind: Secret\nanything: 1\n---\napiVersion: other.dev/v1\nkind: Session\n---\n- op: add\n")
	require.NoError(t, source.Err(documents))
	require.Len(t, documents, 2)
	assert.Equal(t, "Secret", documents[0].Object.GetKind())
	assert.Nil(t, documents[1].Typed)
}

func TestMistakesAreReportedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		head + "spec: {instruction: x}":                 `f.yaml, Loop "a": unknown field "spec.instruction"`,
		head + "spec: {Instructions: x}":                `unknown field "spec.Instructions"`,
		head + "spec: {delegates: [a], delegates: [b]}": `mapping key "delegates" already defined`,
		head + "spec: {delegates: worker}":              "spec.delegates",
		strings.Replace(head, "v1alpha1", "v1", 1):      "use rigger.dev/v1alpha1",
		strings.Replace(head, "Loop", "Lop", 1):         "use Loop, Rig or Session",
		"kind: Rig\n":                                   "use rigger.dev/v1alpha1",
		loop + "---\nspec: [\n":                         "f.yaml, document 2: yaml: line",
		"just some text":                                "not a manifest",
	} {
		documents := read(t, text+"\n---\n"+loop)
		assert.ErrorContains(t, source.Err(documents), want)
		assert.NotNil(t, documents[len(documents)-1].Typed, "the documents after a mistake are still read")
	}
}

func TestLineNumbersCountFromTheTopOfTheFile(t *testing.T) {
	text := "---\n" + head + "---\n---\n" + head + "spec: {}\nspec: {}\n---\na: b\n c: d\n"
	err := source.Err(read(t, strings.ReplaceAll(text, "\n", "\r\n")))
	assert.ErrorContains(t, err, `line 11: mapping key "spec" already defined at line 10`)
	assert.ErrorContains(t, err, "line 14: mapping values are not allowed")
}

func TestLoadReadsFilesFoldersAndStdin(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.yaml", "deep/b.YML", "deep/c.json", "README.md", ".github/ci.yaml"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(json), 0o600))
	}
	documents, err := source.Load(strings.NewReader(loop), dir, filepath.Join(dir, "a.yaml"), source.Stdin)
	require.NoError(t, err)
	var files []string
	for _, document := range documents {
		files = append(files, filepath.Base(document.File))
	}
	assert.Equal(t, []string{"a.yaml", "b.YML", "c.json", "stdin"}, files)

	_, err = source.Load(nil, filepath.Join(dir, "absent.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessStreamIsRefused(t *testing.T) {
	_, err := source.Read("stdin", io.MultiReader(strings.NewReader(loop), endless{}))
	assert.ErrorContains(t, err, "larger than 64 MiB")
}
