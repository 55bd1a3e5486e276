// Package config embeds the generated manifests that Go programs need.
package config

import (
	"embed"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed crd/bases/*.yaml
var crdFiles embed.FS

// Webhooks is the ValidatingWebhookConfiguration, as YAML.
//
//go:embed webhook/manifests.yaml
var Webhooks []byte

// CRDs returns fresh copies of the CustomResourceDefinitions, in order of name.
func CRDs() (crds []*apiextensionsv1.CustomResourceDefinition, err error) {
	err = fs.WalkDir(crdFiles, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := crdFiles.ReadFile(path)
		if err != nil {
			return err
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(data, crd); err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		crds = append(crds, crd)
		return nil
	})
	return crds, err
}
