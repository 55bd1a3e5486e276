// Package source reads manifests from files as people save them: YAML or JSON,
// with several documents, Lists, comments, CRLF line ends or a byte order mark.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// maxBytes bounds one file or stream.
const maxBytes = 64 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Load reads files, folders (their .yaml, .yml and .json files, at any depth,
// hidden ones aside) and Stdin. A file that is named twice is read once. Its
// error is for a path that cannot be read; see Document.Errors for the rest.
func Load(stdin io.Reader, paths ...string) ([]Document, error) {
	var documents []Document
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[file] {
				continue
			}
			seen[file] = true
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			documents = append(documents, found...)
		}
	}
	return documents, nil
}

func expand(root string) (files []string, err error) {
	if root == Stdin {
		return []string{root}, nil
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read %s: %w", root, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func readFile(path string, stdin io.Reader) ([]Document, error) {
	if path == Stdin {
		return Read("stdin", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read returns the objects of one stream, in order. The name is for messages.
func Read(name string, r io.Reader) ([]Document, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("read %s: it is larger than %d MiB; split it", name, maxBytes>>20)
	}

	// YAML takes a lone CR for a line end, and the splitter of documents does not.
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))

	var documents []Document
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(lines)))
	for position, line := 1, 1; ; position++ {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return append(documents, Document{File: name, Position: position, Line: line, Errors: []error{err}}), nil
		}
		for _, document := range parse(text, line) {
			document.File, document.Position, document.Line = name, position, line
			documents = append(documents, document)
		}
		line += bytes.Count(text, []byte("\n")) + 1 // The separator is not in the text.
	}
}
